// The real curl, against a server on loopback.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { obtainImage } from "../../components/libvirt/virsh/image-file";
import { writeBootSector } from "../support/boot-sector";

const folder = mkdtempSync(join(tmpdir(), "image-"));
const bytes = readFileSync(writeBootSector(join(folder, "served"), "Hello", 512));
const pages = {
  "/a.img": bytes,
  '/a.img?token=CANARY&b="\\': bytes,
  "/right": `${"0".repeat(128)}  b-a.img\n${createHash("sha512").update(bytes).digest("hex")}  a.img\n`,
  "/wrong": `${"0".repeat(128)}  a.img\n`,
  "/empty": "\n",
};
const server = createServer(({ url }, response) =>
  response.writeHead(pages[url] ? 200 : 404).end(pages[url]),
);
const log = jest.spyOn(console, "log").mockImplementation(() => undefined);
let address;

beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  address = `127.0.0.1:${server.address().port}`;
});
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

test("an image is held to its publisher's list of sums", async () => {
  const obtain = (list) =>
    obtainImage({ source: `http://${address}/a.img`, sumsUrl: `http://${address}/${list}` }, folder);
  expect(await obtain("right")).toMatchObject({ format: "raw", bytes: 512 });
  await expect(obtain("wrong")).rejects.toThrow(/has the checksum sha512:\w+, but .*wrong has sha512:0+\./);
  await expect(obtain("empty")).rejects.toThrow("has no sum for");
  await expect(obtain("absent")).rejects.toThrow("can't be downloaded");
});

test("a token reaches the server, and no log or message", async () => {
  const source = `http://me:CANARY@${address}/a.img?token=CANARY&b="\\`;
  expect(await obtainImage({ source }, folder)).toMatchObject({ bytes: 512 });
  const failing = [
    { source, checksum: `sha256:${"0".repeat(64)}` },
    { source: `${source}x` },
    { source: `http://${address}/CANARY/a.img`, shownAs: "in the setting" },
  ];
  for (const origin of failing) {
    await expect(obtainImage(origin, folder)).rejects.toThrow(/^The image (?!.*CANARY)/s);
  }
  expect(log.mock.calls.join()).toMatch(/^Downloading(?!.*CANARY)/s);
});
