// A disk image on the machine where Pulumi runs.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { run } from "../../core/run";

export interface ImageFile {
  file: string;
  format: "qcow2" | "raw";
  /** The size that a guest sees. */
  bytes: number;
}

/** Finds an image, or downloads it into `folder`, and makes sure that it is one. */
export async function obtainImage(source: string, checksum: string | undefined, folder: string) {
  const file = /^https?:\/\//i.test(source) ? await download(source, folder) : await locate(source);
  if (checksum) await verify(source, file, checksum);
  return inspect(source, file);
}

// curl, unlike Node's own fetch, goes by the proxy settings and certificates of the machine.
async function download(url: string, folder: string): Promise<string> {
  const file = join(folder, "image");
  console.log(`Downloading ${url}`);
  const manners = ["--fail", "--location", "--globoff", "--silent", "--show-error", "--retry", "3"];
  const patience = ["--connect-timeout", "30", "--speed-limit", "1000", "--speed-time", "120"];
  const args = [...manners, ...patience, "--output", file, "--url", url];
  const { status, stderr } = await run("curl", args, { timeoutSeconds: 4 * 3600 });
  if (status === 0) return file;
  throw new Error(`The image ${url} can't be downloaded: ${stderr.trim().split("\n").at(-1)}`);
}

async function locate(source: string): Promise<string> {
  const path = /^file:\/\//i.test(source) ? fileURLToPath(source) : source;
  const file = resolve(path.startsWith("~/") ? join(homedir(), path.slice(2)) : path);
  if ((await stat(file).catch(() => undefined))?.isFile()) return file;
  throw new Error(
    `The image ${source} is neither a URL nor a file: nothing is at ${file}, where Pulumi runs.`,
  );
}

async function verify(source: string, file: string, checksum: string): Promise<void> {
  const [algorithm = ""] = checksum.split(":");
  const hash = createHash(algorithm);
  await pipeline(createReadStream(file), hash);
  const actual = `${algorithm}:${hash.digest("hex")}`;
  if (actual === checksum) return;
  throw new Error(
    `The image ${source} has the checksum ${actual}, but imageChecksum is ${checksum}. It was not used: ` +
      "either it is damaged, or its publisher has replaced it.",
  );
}

// See docs/interop/qcow2 in QEMU's source for the header.
const QCOW2 = { magic: "QFI\xfb", backingFileAt: 8, sizeAt: 24 };
const BOOT_SECTOR = { signature: 0x55aa, at: 510 };

async function inspect(source: string, file: string): Promise<ImageFile> {
  const handle = await open(file);
  const { buffer: header } = await handle.read(Buffer.alloc(512)).finally(() => handle.close());

  if (header.toString("latin1", 0, 4) === QCOW2.magic) {
    if (header.readBigUInt64BE(QCOW2.backingFileAt) === 0n) {
      return { file, format: "qcow2", bytes: Number(header.readBigUInt64BE(QCOW2.sizeAt)) };
    }
    throw new Error(`The image ${source} stands on another file. Flatten it: qemu-img convert -O qcow2.`);
  }
  if (header.readUInt16BE(BOOT_SECTOR.at) === BOOT_SECTOR.signature) {
    return { file, format: "raw", bytes: (await stat(file)).size };
  }
  throw new Error(
    `The image ${source} is neither a qcow2 file nor a raw disk with a boot sector. Unpack it if it is ` +
      "compressed, or convert it: qemu-img convert -O qcow2.",
  );
}
