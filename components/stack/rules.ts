import { libvirtProblems } from "../libvirt/rules/stack-rules";
import type { BackendName } from "../model/backends";
import { openStackProblems } from "../openstack/rules/stack-rules";
import type { Settings } from "../settings/settings";
import type { Problem, Rule } from "../validation/problems";
import { stackitProblems } from "../stackit/rules";

const rules: Record<BackendName, Rule<Settings>> = {
  openstack: openStackProblems,
  libvirt: libvirtProblems,
  stackit: stackitProblems,
};

/** Everything that is wrong between a stack's settings. */
export function settingsProblems(settings: Settings): Iterable<Problem> {
  return rules[settings.backend](settings);
}
