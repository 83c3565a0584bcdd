import { parse } from "yaml";
import { runAsRoot } from "../../components/kubeadm/access/shell";
import { fetchSnapshot } from "../../components/kubeadm/backups/fetch";
import { renderInitOnData } from "../../components/kubeadm/scripts/configuration";

jest.mock("../../components/kubeadm/access/shell");

test.each([
  [3, 3],
  [0, undefined],
])(
  "with `keep: %i`, backup has the control plane keep this many snapshots, or else all: %s",
  async (keep, kept) => {
    runAsRoot.mockReset().mockResolvedValue({ ok: false, reason: "it is off" });
    const cluster = {
      clusterId: "1",
      version: "1.34.3",
      controlPlanes: [{ name: "one" }],
      backups: { keep },
    };
    await expect(fetchSnapshot(cluster, "unused")).rejects.toThrow("one: it is off");
    const [, limit] = /head -n -(\d+) \| xargs -r rm/.exec(runAsRoot.mock.calls[0][1].join()) ?? [];
    expect(limit && Number(limit)).toBe(kept);
  },
);

test("a start on restored data skips the phases that would write to that data, or need a bootstrap token", () => {
  const [init] = renderInitOnData({ version: "1.34.3" }, { name: "c1", address: "10.0.0.1" }).split("---\n");
  expect(parse(init).skipPhases).toEqual(["upload-config", "bootstrap-token", "addon", "show-join-command"]);
});
