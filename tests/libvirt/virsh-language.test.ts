// A daemon words its errors in its own language, whatever the client's is.
import { domainProvider } from "../../components/libvirt/virsh/domain-provider";
import { run } from "../../components/runtime/run";

jest.mock("../../components/runtime/run");

const read = () => domainProvider.read("gone", { uri: "test:///default", mark: "0123abcd", name: "gone" });
const failure = (stderr: string) => ({ status: 1, stdout: "", stderr });

test("a domain is gone when a listing lacks it", async () => {
  const printed = (args) => (args.includes("list") ? "gone-too\n" : "<domain><name>gone-too</name></domain>");
  jest
    .mocked(run)
    .mockImplementation(async (_program, args) => ({ status: 0, stdout: printed(args), stderr: "" }));
  expect(await read()).toEqual({ id: "" });
});

test.each(["エラー: ハイパーバイザーへの接続に失敗しました", "error: Domain not found"])(
  "and never because of an error, such as %s",
  async (stderr) => {
    jest.mocked(run).mockResolvedValue(failure(stderr));
    await expect(read()).rejects.toThrow(stderr);
  },
);
