// What Pulumi would drop or change on the way from a stack file to the program, which therefore can't see it.
import { dnsShape } from "../dns/settings";
import { libvirtShape } from "../settings/libvirt";
import { openStackShape } from "../settings/openstack";
import { settingsShape } from "../settings/settings";
import { type ExplainedProblem, showPath } from "../validation/problems";
import { isMap, nearest } from "../validation/shapes";
import type { Misreading } from "./pulumi-yaml";
import { stackitShape } from "../settings/stackit";

const PULUMI_KEYS = ["config", "environment", "secretsprovider", "encryptedkey", "encryptionsalt"];
const SETTINGS = Object.keys(settingsShape);

export const bareKey = (key: string, project: string) =>
  key.startsWith(`${project}:`) ? key.slice(project.length + 1) : key;

/** Each problem's path starts with the top-level setting that it is about. */
export function* stackFileProblems(
  content: Record<string, unknown>,
  misreadings: Misreading[],
  project: string,
): Iterable<ExplainedProblem> {
  const config = isMap(content.config) ? content.config : {};
  for (const key of Object.keys(config).filter((key) => Object.hasOwn(config, `${project}:${key}`))) {
    const message = `${key} is there twice, once as ${project}:${key}, and Pulumi picks either at random: keep one`;
    yield { path: [key], message };
  }

  // Any other key may hold YAML anchors.
  for (const key of Object.keys(content).filter((key) => !PULUMI_KEYS.includes(key))) {
    if (!key.includes(":") && !SETTINGS.some((setting) => setting.toLowerCase() === key.toLowerCase()))
      continue;
    const message = `${showPath([key])} stands outside config, where Pulumi ignores it: indent it under config`;
    yield { path: [bareKey(key, project)], message };
  }

  for (const { path, line, kind } of misreadings) {
    const [top, key = "", ...rest] = path;
    if (kind === "document") {
      yield { path, message: `line ${line} starts a second document, which Pulumi ignores: remove the ---` };
    } else if (
      top === "config" ? !bareKey(`${key}`, project).includes(":") : !PULUMI_KEYS.includes(`${top}`)
    ) {
      const place = top === "config" ? [bareKey(`${key}`, project), ...rest] : path;
      const otherwise = kind === "number" ? ", or write the number in its shortest form" : "";
      const message =
        `${showPath(place)} on line ${line} looks like a ${kind}, which Pulumi would write differently: ` +
        `put it in quotes${otherwise}`;
      yield { path: place, message };
    }
  }
}

/** Pulumi has providers of these names too. Under such a prefix, only the keys of the stack's own section are wrong. */
const SHARED_NAMES = new Map<string, object>([
  ["openstack", openStackShape],
  ["libvirt", libvirtShape],
  ["stackit", stackitShape],
  ["dns", dnsShape],
]);

/** The one key that a provider shares with the stack. It is the provider's if the stack has its own, or uses that provider. */
function isProvidersUri(key: string, { libvirt, backend }: Record<string, unknown>): boolean {
  const { uri, driver } = isMap(libvirt) ? libvirt : {};
  const isOnLibvirt = /libvirt/i.test(`${backend}`);
  return key === "libvirt:uri" && (!isOnLibvirt || uri !== undefined || /provider/i.test(`${driver}`));
}

/** Pulumi takes a key with a colon for a provider's, so a setting that is written that way would have no effect. */
export function* prefixProblems(
  config: Record<string, unknown>,
  project: string,
): Iterable<ExplainedProblem> {
  for (const key of Object.keys(config).filter((key) => key.includes(":"))) {
    const [prefix = "", ...rest] = key.split(":");
    const [inner = ""] = rest.join(".").split(".");
    const shape = SHARED_NAMES.get(prefix);
    const isSection = shape
      ? Object.hasOwn(shape, inner) && !isProvidersUri(key, config)
      : SETTINGS.includes(prefix);
    const isMistypedProject = SETTINGS.includes(inner) && nearest(prefix, [project, "kube-foundation"]);
    if (!isSection && !isMistypedProject) continue;
    const setting = (isSection ? [prefix, ...rest] : rest).join(".");
    const message =
      `${JSON.stringify(key)} has no effect, as Pulumi takes ${prefix} for the name of a provider: ` +
      `remove it, and run \`pulumi config set --path ${setting}\``;
    yield { path: [key], isAboutKey: true, message };
  }
}
