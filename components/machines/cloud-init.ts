// A machine's user data. The user's own comes first and as it was written, and cloud-init merges the stack's into it.
import { stringify } from "yaml";
import { merge } from "../model/merge";
import { type CloudConfig, type CloudInitData, readCloudInit, sets, SHARED_LISTS } from "../model/user-data";
import { Refusal } from "../validation/fields";
import { SettingsError } from "../validation/problems";
import type { FirstBoot } from "./first-boot";
import { identity } from "./identity";
import { renderMessage, renderPart } from "./mime";
import { outsideAccess } from "./outside";
import { software } from "./software";

export interface CloudInitOptions {
  /** What the machine's job needs. */
  job?: CloudConfig;
  /** The user data of the machine's group. */
  userData?: string;
  /** The cluster's own ranges, which no proxy stands between. */
  insideCidrs?: string[];
}

/** Maps are merged key by key, an earlier part's value wins, and a later part's list entries come first. */
const UNDER_EARLIER_PARTS = "dict(no_replace,recurse_list)+list(prepend)+str()";

export function renderCloudInit(boot: FirstBoot, options: CloudInitOptions = {}): string {
  const { job = {}, userData, insideCidrs = [] } = options;
  const { machines } = boot;
  const own = [
    ...ownPart("user-data-2-group", userData),
    ...ownPart("user-data-1-machines", machines.userData),
  ];
  const pieces = [
    identity(boot),
    { users: accountsOf(own) },
    outsideAccess(machines, insideCidrs),
    clock(boot),
    ...software(machines),
    job,
    { bootcmd: own.some(({ config }) => config) ? own.flatMap(requireMerged) : undefined },
  ];
  const stacks = renderCloudConfig(pieces.reduce(merge, {}) as CloudConfig);
  if (own.length === 0) return stacks;
  return renderMessage([
    ...own.flatMap(partsOf),
    renderPart({
      filename: "stack",
      type: "text/cloud-config",
      mergeType: UNDER_EARLIER_PARTS,
      text: stacks,
    }),
  ]);
}

/** Every value is quoted and in ASCII, so that no YAML library can take it for anything else. */
function renderCloudConfig(config: CloudConfig): string {
  const yaml = stringify(config, {
    version: "1.1",
    defaultStringType: "QUOTE_DOUBLE",
    defaultKeyType: "PLAIN",
    doubleQuotedAsJSON: true,
    lineWidth: 0,
    aliasDuplicateObjects: false,
  });
  const escape = (character: string) => `\\U${character.codePointAt(0)?.toString(16).padStart(8, "0")}`;
  return `#cloud-config\n${yaml.replaceAll(/[^\n -~]/gu, escape)}`;
}

function clock({ machines: { timezone, ntp } }: FirstBoot): CloudConfig {
  return { timezone, ntp: ntp.length > 0 ? { enabled: true, servers: ntp } : undefined };
}

type OwnPart = CloudInitData & { filename: string };

function ownPart(filename: string, data = ""): OwnPart[] {
  const own = readCloudInit(data);
  if (own instanceof Refusal) throw new SettingsError("userData", [{ path: [], message: own.fix }]);
  const isEmpty = own.config && Object.keys(own.config).length === 0;
  return isEmpty ? [] : [{ ...own, filename }];
}

function partsOf({ kind, text, config, filename }: OwnPart, index: number): string[] {
  if (kind === "message") return [text];
  const type = config ? "text/cloud-config" : "text/plain";
  const part = renderPart({ filename, type, mergeType: index > 0 ? UNDER_EARLIER_PARTS : undefined, text });
  // cloud-init merges nothing into a key without a value, so the stack's entries would be lost there.
  const blank = [...SHARED_LISTS, "ntp", "timezone"].filter((key) => config?.[key] === null);
  if (blank.length === 0) return [part];
  const removal = renderCloudConfig(Object.fromEntries(blank.map((key) => [key, null])));
  const mergeType = "dict(no_replace,allow_delete)";
  return [part, renderPart({ filename: "blank-keys", type: "text/cloud-config", mergeType, text: removal })];
}

/** A list of `users` displaces the image's own account. The stack's list must not, unless the user's does too. */
function accountsOf(own: OwnPart[]): string[] {
  if (!own.some((part) => sets(part, "users") && part.config?.users !== null)) return ["default"];
  // cloud-init can't merge a list into names that are written as one text.
  return own.flatMap(({ config }) =>
    typeof config?.users === "string" ? config.users.split(",").map((name) => name.trim()) : [],
  );
}

/** cloud-init skips a part that it can't read with only a warning. It lists those that it has merged. */
function requireMerged({ config, filename }: OwnPart): string[] {
  const complaint = "cloud-init could not read userData as YAML: see /var/log/cloud-init.log";
  const merged = "/var/lib/cloud/instance/cloud-config.txt";
  return config ? [`grep -qxF '# ${filename}' ${merged} || { echo '${complaint}' >&2; exit 1; }`] : [];
}
