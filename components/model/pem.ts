import { X509Certificate } from "node:crypto";
import { field, Refusal } from "../validation/fields";
import { isPath, readGivenFile } from "../validation/files";

const LONGEST_PEM = 65_536;
const isPem = (text: string) => text.includes("-----BEGIN ");

/** PEM blocks in their standard form, also from text that was indented, folded or escaped on its way here. */
export function pemBlocks(text: string, kind: RegExp): string[] {
  const blocks = text
    .replaceAll(/\\[rn]/g, "\n")
    .matchAll(/-----BEGIN ([A-Z ]+)-----([^-]*)-----END \1-----/g);
  return [...blocks]
    .filter(([, type = ""]) => kind.test(type))
    .map(([, type, body = ""]) => {
      const lines = body.replaceAll(/\s/g, "").match(/.{1,64}/g) ?? [];
      return [`-----BEGIN ${type}-----`, ...lines, `-----END ${type}-----\n`].join("\n");
    });
}

/** The certificates in a text, or none if one of them is damaged. */
export function certificatesIn(text: string): X509Certificate[] {
  try {
    return pemBlocks(text, /^CERTIFICATE$/).map((pem) => new X509Certificate(pem));
  } catch {
    return [];
  }
}

/**
 * A file's path is accepted too, because Pulumi can't start a program whose settings exceed 128 KiB, as forty
 * certificates may.
 */
export const pemText = field(
  "give PEM text, which starts with -----BEGIN, or the path of a PEM file",
  (given) => {
    if (isPem(given)) return given;
    const text = readGivenFile(given, LONGEST_PEM);
    if (text instanceof Refusal) return isPath(given) ? text : undefined;
    return isPem(text) ? text.trim().replaceAll(/\r\n?/g, "\n") : undefined;
  },
  { secret: true, longest: LONGEST_PEM },
);

/** One or more certificates of CAs, in their standard form. */
export const authorities = pemText
  .refine((text) => !text.includes("PRIVATE KEY"), "it holds a private key; give the certificate alone")
  .transform((text) => certificatesIn(text).map(String).join("").trim())
  .refine(Boolean, "give a whole certificate, from -----BEGIN CERTIFICATE----- to its END line");
