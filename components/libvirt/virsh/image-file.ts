// A disk image on the machine where Pulumi runs.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { run } from "../../runtime/run";
import { withoutToken } from "../../settings/libvirt";

export interface ImageOrigin {
  /** A URL or a path. It may hold a token, so it never appears in full in a message or on a command line. */
  source: string;
  checksum?: string;
  /** The URL of the publisher's list of SHA-512 sums, for an image without a `checksum`. */
  sumsUrl?: string;
  /** What messages call a `source` that is a secret. */
  shownAs?: string;
}

export interface ImageFile {
  file: string;
  format: "qcow2" | "raw";
  /** The size that a guest sees. */
  bytes: number;
}

const isUrl = (source: string) => /^https?:\/\//i.test(source);

/** Finds an image, or downloads it into `folder`, and makes sure that it is one. */
export async function obtainImage(origin: ImageOrigin, folder: string) {
  const { source, checksum, sumsUrl, shownAs = withoutToken(source) } = origin;
  const file = isUrl(source) ? join(folder, "image") : pathOf(source);
  if (isUrl(source)) {
    console.log(`Downloading the image ${shownAs}`);
    await download(source, file, `The image ${shownAs}`, Boolean(checksum ?? sumsUrl));
  }
  const stamp = await stampOf(file);
  if (!stamp) {
    const place = origin.shownAs ? "that path" : file;
    throw new Error(
      `The image ${shownAs} is neither a URL nor a file: nothing is at ${place}, where Pulumi runs.`,
    );
  }
  if (checksum) await verify(shownAs, file, checksum, "imageChecksum is");
  else if (sumsUrl) await verify(shownAs, file, await listedSum(source, sumsUrl, folder), `${sumsUrl} has`);
  return { ...(await inspect(shownAs, file)), digest: await digestOf(file), stamp };
}

/**
 * Whether `source` is a local file whose content has changed. A file that is not on this computer counts as
 * unchanged.
 */
export async function isReplaced(
  source: string,
  before: { digest?: string; stamp?: string },
): Promise<boolean> {
  const stamp = !isUrl(source) && (await stampOf(pathOf(source)));
  if (!stamp || stamp === before.stamp) return false;
  return (await digestOf(pathOf(source))) !== before.digest;
}

export async function digestOf(file: string, algorithm = "sha256"): Promise<string> {
  const hash = createHash(algorithm);
  await pipeline(createReadStream(file), hash);
  return hash.digest("hex");
}

async function stampOf(file: string): Promise<string | undefined> {
  const facts = await stat(file).catch(() => undefined);
  return facts?.isFile() ? `${facts.size} ${facts.ctimeMs}` : undefined;
}

function pathOf(source: string): string {
  const path = /^file:\/\//i.test(source) ? fileURLToPath(source) : source;
  return resolve(path.startsWith("~/") ? join(homedir(), path.slice(2)) : path);
}

// curl is used because, unlike Node's `fetch`, it follows the machine's proxy settings and trusted certificates.
async function download(url: string, file: string, what: string, isVerified: boolean): Promise<void> {
  const options = ["--fail", "--location", "--globoff", "--silent", "--show-error", "--retry", "3"];
  const timeouts = ["--connect-timeout", "30", "--speed-limit", "1000", "--speed-time", "120"];
  const onlyTls = !isVerified && /^https:/i.test(url) ? ["--proto-redir", "=https"] : [];
  const args = [...options, ...timeouts, ...onlyTls, "--output", file, "--config", "-"];
  const input = `url = ${JSON.stringify(url)}\n`;
  const { status, stderr } = await run("curl", args, { input, timeoutSeconds: 4 * 3600 });
  if (status !== 0) throw new Error(`${what} can't be downloaded: ${stderr.trim().split("\n").at(-1)}`);
}

async function listedSum(source: string, sumsUrl: string, folder: string): Promise<string> {
  const file = join(folder, "sums");
  await download(sumsUrl, file, `The list ${sumsUrl}`, false);
  const rows = (await readFile(file, "utf8")).split("\n").map((line) => line.trim().split(/\s+\*?/));
  const [sum] = rows.find(([, name]) => source.endsWith(`/${name}`)) ?? [];
  if (sum) return `sha512:${sum}`;
  throw new Error(`${sumsUrl} has no sum for ${source}. Set libvirt.imageChecksum, or another image.`);
}

async function verify(shownAs: string, file: string, checksum: string, saidBy: string): Promise<void> {
  const [algorithm = ""] = checksum.split(":");
  const actual = `${algorithm}:${await digestOf(file, algorithm)}`;
  if (actual === checksum) return;
  throw new Error(
    `The image ${shownAs} has the checksum ${actual}, but ${saidBy} ${checksum}. It was not used: ` +
      "either it is damaged, or its publisher has replaced it.",
  );
}

// See docs/interop/qcow2 in QEMU's source for the header.
const QCOW2 = { magic: "QFI\xfb", backingFileAt: 8, sizeAt: 24 };
const BOOT_SECTOR = { signature: 0x55aa, at: 510 };

async function inspect(shownAs: string, file: string): Promise<ImageFile> {
  const handle = await open(file);
  const { buffer: header } = await handle.read(Buffer.alloc(512)).finally(() => handle.close());

  if (header.toString("latin1", 0, 4) === QCOW2.magic) {
    if (header.readBigUInt64BE(QCOW2.backingFileAt) === 0n) {
      return { file, format: "qcow2", bytes: Number(header.readBigUInt64BE(QCOW2.sizeAt)) };
    }
    throw new Error(`The image ${shownAs} stands on another file. Flatten it: qemu-img convert -O qcow2.`);
  }
  if (header.readUInt16BE(BOOT_SECTOR.at) === BOOT_SECTOR.signature) {
    return { file, format: "raw", bytes: (await stat(file)).size };
  }
  throw new Error(
    `The image ${shownAs} is neither a qcow2 file nor a raw disk with a boot sector. Unpack it if it is ` +
      "compressed, or convert it: qemu-img convert -O qcow2.",
  );
}
