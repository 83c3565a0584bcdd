// The MIME message in which cloud-init gets several pieces of user data, and merges them itself.
import { shortHash } from "../model/hash";

export interface Part {
  /** cloud-init runs scripts in the order of these names, among which its own `runcmd` is one. */
  filename: string;
  /** With `text/plain`, cloud-init goes by the first line. */
  type: "text/cloud-config" | "text/plain";
  /** How cloud-init merges this part into those before it. */
  mergeType?: string;
  text: string;
}

export function renderPart({ filename, type, mergeType, text }: Part): string {
  // Python's parser garbles anything but ASCII in a part that is not encoded.
  const isAscii = /^[\t\n -~]*$/.test(text);
  return [
    `Content-Type: ${type}; charset=utf-8`,
    `Content-Disposition: attachment; filename=${filename}`,
    ...(mergeType ? [`Merge-Type: ${mergeType}`] : []),
    ...(isAscii ? [] : ["Content-Transfer-Encoding: base64"]),
    "",
    isAscii ? text : Buffer.from(text).toString("base64"),
  ].join("\n");
}

/** Each of `parts` has its own headers, and may be a whole message. */
export function renderMessage(parts: string[]): string {
  const boundary = `kube-foundation-${shortHash(parts)}`;
  return [
    "MIME-Version: 1.0",
    `Content-Type: multipart/mixed; boundary=${boundary}`,
    "",
    ...parts.flatMap((part) => [`--${boundary}`, part]),
    `--${boundary}--`,
    "",
  ].join("\n");
}

/** The text of the last part of such a message, if that is not encoded. Any other text is returned as it is. */
export function lastPartOf(message: string): string {
  const [, boundary] = /^MIME-Version: 1.0\n.*boundary=(\S+)\n/.exec(message) ?? [];
  const part = boundary && message.split(`\n--${boundary}`).at(-2);
  return part ? part.slice(part.indexOf("\n\n") + 2) : message;
}
