// A user's own first-boot data. It is read here only to be checked, and reaches the machine as it was written.
import { load, type YAMLException } from "js-yaml";
import { field, Refusal } from "../validation/fields";
import { isPath, readGivenFile } from "../validation/files";
import { input } from "../validation/inputs";
import { isMap } from "../validation/shapes";
import { STACK_USER } from "./ssh";

const LONGEST = 1_000_000;

/** Messages never show user data, as it often holds tokens. What is valid in it depends on the boot format. */
export const userDataText = field(
  "write the data as one block of text, or the path of a file",
  (data) => (isPath(data) ? readGivenFile(data, LONGEST) : data),
  { secret: true, verbatim: true, longest: LONGEST },
);

export const userData = input(userDataText);

/** cloud-init's network configuration. */
export const networkConfig = userDataText.refine(
  (text) => {
    try {
      return isMap(load(text, { json: true }));
    } catch {
      return false;
    }
  },
  {
    error: "write cloud-init's network configuration as a YAML map, or the path of its file",
    params: { shownAs: "not usable" },
  },
);

export type CloudConfig = Record<string, unknown>;

export interface CloudInitData {
  /** `message` is MIME. `several` is any other kind that stands for several parts, such as `#include`. */
  kind: "config" | "template" | "script" | "message" | "several";
  /** With Unix line ends, and nothing before its first line. */
  text: string;
  /** What a `config` says. The other kinds can't be read before the machine boots. */
  config?: CloudConfig;
}

/** By the first lines, as cloud-init tells them apart. */
const KINDS: [CloudInitData["kind"], RegExp][] = [
  ["template", /^## *template: *jinja/i],
  ["script", /^#(!|cloud-boothook|part-handler)/i],
  ["several", /^#(include|cloud-config-)/i],
  ["message", /^(From .*\n)?(([\w-]+:|[ \t]).*\n){0,50}?(MIME-Version:|Content-Type: *multipart\/)/i],
];

/** The lists that the stack adds entries to. */
export const SHARED_LISTS = ["users", "write_files", "bootcmd", "runcmd", "packages"];

export function readCloudInit(data: string): CloudInitData | Refusal {
  const text = data.replaceAll(/\r\n?/g, "\n").replace(/^\uFEFF?(\s*(?=#)|\s*\n)?/, "");
  const [kind = "config"] = KINDS.find(([, start]) => start.test(text)) ?? [];
  const config = kind === "config" ? readConfig(text) : undefined;
  if (config instanceof Refusal) return config;
  const own = { kind, text, config };
  const reserved = ["ssh_keys", "hostname"].find((key) => sets(own, key));
  if (reserved) return new Refusal(`remove ${reserved}, which the stack sets for each machine`);
  return lockOut(text) ?? own;
}

/** Whether the data has this top-level key of a cloud-config, as far as that can be told. */
export function sets({ kind, text, config }: CloudInitData, key: string): boolean {
  if (config) return Object.hasOwn(config, key);
  return kind !== "script" && !/^.*\n#!/.test(text) && text.includes(`\n${key}:`);
}

// js-yaml is as lenient with indentation, comments and repeated keys as cloud-init's PyYAML, which `yaml` is not.
function readConfig(text: string): CloudConfig | Refusal {
  let config: unknown;
  try {
    // PyYAML also takes a bare dash in a list, as in [tar, -xf, -].
    config = load(text.replaceAll(/(?<=[\s,[])-(?=[,\]])/g, "_"), { json: true }) ?? {};
  } catch (error) {
    // The parser's own message would quote the line.
    const { mark, reason = "" } = error as Partial<YAMLException>;
    const hint = reason.includes("alias") ? ", and put a value that starts with * in quotes" : "";
    return new Refusal(`it is not valid YAML; see line ${(mark?.line ?? 0) + 1}${hint}`);
  }
  if (!isMap(config)) return new Refusal("write a #cloud-config map, or a script that starts with #!");
  if ("ignition" in config)
    return new Refusal("these machines need cloud-init, and this is an Ignition file");
  if ("variant" in config && "version" in config) {
    return new Refusal("this is a Butane file; give the Ignition file that `butane` makes of it");
  }
  const { users, ...others } = config;
  const lists = { ...others, users: typeof users === "string" ? [] : users } as CloudConfig;
  const notList = SHARED_LISTS.find((key) => !Array.isArray(lists[key] ?? []));
  return notList ? new Refusal(`write ${notList} as a list`) : config;
}

/** sshd admits nobody but those whom these lines name. The stack's account has a group of the same name. */
function lockOut(text: string): Refusal | undefined {
  const code = text.replaceAll(/^[ \t]*#.*$/gm, "");
  for (const keyword of ["AllowUsers", "AllowGroups"]) {
    const lines = [
      ...code.matchAll(new RegExp(String.raw`(?<=^|\\n|[\s"'/])${keyword}[ \t]+(\w[^\n"'\\]*|\*)`, "g")),
    ];
    if (lines.length === 0 || lines.some(([, names = ""]) => names.includes(STACK_USER) || names === "*"))
      continue;
    return new Refusal(
      `its ${keyword} would shut the stack out of the machine; add ${STACK_USER} to that line`,
    );
  }
  return undefined;
}

/** Whether the data is meant as an Ignition file, be it valid or not. */
export const isIgnition = (data: string) => /^\s*\{/.test(data) && /["']?\bignition["']?\s*:\s*\{/.test(data);

/** Checks a user's own Ignition file. */
export function readIgnition(data: string): { config: Record<string, unknown> } | Refusal {
  let config: unknown;
  try {
    config = JSON.parse(data.trim());
  } catch {
    return new Refusal("Ignition takes only strict JSON, without comments, single quotes or trailing commas");
  }
  return isMap(config) && isMap(config.ignition) && /^3\./.test(String(config.ignition.version))
    ? { config }
    : new Refusal("write an Ignition file of version 3 as JSON, such as the installer's worker.ign");
}
