// A line of `authorized_keys`.
import { createHash } from "node:crypto";
import { z } from "zod";
import { field, Refusal } from "../validation/fields";
import { set } from "../validation/shapes";

/** How many parts each type of key has in SSH's wire format, its name included. */
const PARTS: Record<string, number> = {
  "ssh-ed25519": 2,
  "ssh-rsa": 3,
  "ssh-dss": 5,
  "ecdsa-sha2-nistp256": 3,
  "ecdsa-sha2-nistp384": 3,
  "ecdsa-sha2-nistp521": 3,
  "sk-ssh-ed25519@openssh.com": 3,
  "sk-ecdsa-sha2-nistp256@openssh.com": 4,
};

// sshd ignores a key with an option that it does not know.
const FLAGS =
  "(no-)?((agent|port|x11)-forwarding|pty|user-rc|touch-required|verify-required)|restrict|cert-authority";
const WITH_VALUE = "command|environment|expiry-time|from|permitlisten|permitopen|principals|tunnel";
const OPTION = String.raw`(${FLAGS}|(${WITH_VALUE})="([^"\\]|\\.)*")`;
const OPTIONS = new RegExp(`^${OPTION}(,${OPTION})*$`, "i");

const TYPE = String.raw`(?:ssh|ecdsa|sk)-[\w@.-]+`;
const LINE = new RegExp(String.raw`^(?:((?:[^\s"]|"(?:[^"\\]|\\.)*")+)\s+)??(${TYPE})\s+(\S+)\s*(.*)$`, "s");

export function partsOfKey(line: string) {
  const [, options = "", type = "", body = "", comment = ""] = LINE.exec(line.trim()) ?? [];
  return { options, type, body, comment };
}

/** As `ssh-keygen -l` shows it. A key is named by this, since its comment can claim anything. */
export function fingerprintOf(line: string): string {
  const digest = createHash("sha256").update(partsOfKey(line).body, "base64").digest("base64");
  return `SHA256:${digest.replace(/=+$/, "")}`;
}

export function describeKey(line: string): string {
  const { options, comment } = partsOfKey(line);
  return [fingerprintOf(line), comment && `(${comment})`, options].filter(Boolean).join(" ");
}

function isWhole(type: string, body: string): boolean {
  const bytes = Buffer.from(body, "base64");
  const parts: string[] = [];
  let offset = 0;
  while (offset + 4 <= bytes.length) {
    const start = offset + 4;
    offset = start + bytes.readUInt32BE(offset);
    parts.push(bytes.toString("latin1", start, offset));
  }
  const isExact = offset === bytes.length && bytes.toString("base64") === body;
  return isExact && parts[0] === type && parts.length === PARTS[type];
}

const publicKey = field(
  "write a public key as it stands in a .pub file, such as ssh-ed25519 AAAAC3Nz…",
  (line) => {
    const { options, type, body, comment } = partsOfKey(line);
    if (type.includes("-cert-")) {
      return new Refusal("this is a certificate; give the key of its CA, after the option cert-authority");
    }
    if (!Object.hasOwn(PARTS, type) || /[^\P{Cc}\t]/u.test(line)) return undefined;
    if (!isWhole(type, body)) {
      return new Refusal("the key is cut short, or broken over several lines; copy it again as one line");
    }
    if (new RegExp(String.raw`${TYPE}\s+AAAA`).test(comment)) {
      return new Refusal("a second key follows on the same line; start each key's line with a dash");
    }
    if (options && !OPTIONS.test(options)) {
      return new Refusal(
        'sshd would not take the options before the key; write them as in restrict,from="192.0.2.10"',
      );
    }
    return [options, type, body, ...comment.split(/\s+/)].filter(Boolean).join(" ");
  },
);

/** Public keys, as a list or as the text of an `authorized_keys` file. */
export const publicKeys = z.preprocess(
  (value) => {
    const linesOf = (text: string) => text.split(/[\r\n]+/).filter((line) => !/^\s*(#|$)/.test(line));
    // A private key stays in one piece, so that a message can recognise it and show none of it.
    const split = (each: unknown) =>
      typeof each === "string" && !each.includes("-----") ? linesOf(each) : [each];
    return typeof value === "string" || Array.isArray(value) ? [value].flat().flatMap(split) : value;
  },
  set(publicKey, 100),
) as unknown as z.ZodType<string[], string[]>;
