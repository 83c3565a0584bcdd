import { readFileSync, statSync } from "node:fs";
import { field, label } from "../../validation/fields";
import { input } from "../../validation/inputs";
import { named, secretSection } from "../../validation/shapes";

const LONGEST_PEM = 65_536;
const isPem = (text = "") => text.includes("-----BEGIN ");

function readPem(path: string): string | undefined {
  try {
    const file = statSync(path);
    const text = file.isFile() && file.size <= LONGEST_PEM ? readFileSync(path, "utf8") : "";
    return isPem(text) ? text.trim().replaceAll("\r\n", "\n") : undefined;
  } catch {
    return undefined;
  }
}

/**
 * A file's path is accepted too, because Pulumi can't start a program whose settings exceed 128 KiB, as forty
 * certificates may.
 */
const pem = input(
  field(
    "give PEM text, which starts with -----BEGIN, or the path of a readable PEM file, from the program's folder",
    (text) => (isPem(text) ? text : readPem(text)),
    { secret: true, longest: LONGEST_PEM },
  ),
);

export const certificates = named(label, input(secretSection({ certificate: pem, key: pem })), 1000);
