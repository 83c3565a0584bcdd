import { parseDocument } from "yaml";
import { field, Refusal } from "../validation/fields";
import { input } from "../validation/inputs";
import { isMap } from "../validation/shapes";

/** Messages never show user data, as it often holds tokens. What is valid in it depends on the boot format. */
export const userData = input(
  field("write the data as one block of text", (data) => data, {
    secret: true,
    verbatim: true,
    longest: 1_000_000,
  }),
);

export type CloudConfig = Record<string, unknown>;

/**
 * The lists that the stack adds entries to. If the user gave anything but a list there, the merge would drop the
 * stack's entries.
 */
const SHARED_LISTS = ["write_files", "bootcmd", "runcmd", "packages"];

/** Reads a user's own cloud-init data: a `#cloud-config` document or a `#!` script. */
export function readCloudInit(data: string): { config: CloudConfig } | { script: string } | Refusal {
  const text = data.replaceAll("\r\n", "\n").trimStart();
  if (text.startsWith("#!")) return { script: text };
  if (/^(#include|#cloud-(boothook|config-)|## *template:|Content-Type:|MIME-Version:)/i.test(text)) {
    return new Refusal("this kind of cloud-init data can't be merged; write #cloud-config or a #! script");
  }

  // cloud-init reads YAML 1.1, where `0644` is octal and `yes` is true.
  const document = parseDocument(text, { version: "1.1" });
  const [error] = document.errors;
  if (error) {
    return new Refusal(`it is not valid YAML; see line ${error.linePos?.[0].line ?? 1} (${error.code})`);
  }
  const config: unknown = document.toJS() ?? {};
  if (!isMap(config)) return new Refusal("write a #cloud-config map, or a script that starts with #!");

  const reserved = ["ssh_keys", "hostname"].find((key) => key in config);
  if (reserved) return new Refusal(`remove ${reserved}, which the stack sets for each machine`);
  const notList = [...SHARED_LISTS, "users"].find((key) => !Array.isArray(config[key] ?? []));
  return notList ? new Refusal(`write ${notList} as a list`) : { config };
}

/** Reads a user's own Ignition file. */
export function readIgnition(data: string): { config: Record<string, unknown> } | Refusal {
  const document = parseDocument(data.trimStart(), { schema: "json" });
  const config: unknown = document.errors.length === 0 ? document.toJS() : undefined;
  return isMap(config) && isMap(config.ignition) && /^3\./.test(String(config.ignition.version))
    ? { config }
    : new Refusal("write an Ignition file of version 3 as JSON, such as the installer's worker.ign");
}
