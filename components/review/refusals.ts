// The reasons for which a change is refused, without Pulumi's names for the resources that refuse it.
import { groupBy } from "../model/group-by";
import { someOf } from "../model/wording";
import type { PreviewJson } from "./preview";

const OF_GUARD = /resource '.*?' has a problem: (.*)/s;
const OF_PROGRAM =
  /^(?:error: )?([^\n]*(?: is left as it is:|: \d+ problems?\n| can't (?:change|shrink)).*)/s;
const PROTECTED = /(?:cannot be deleted|unable to (?:replace|delete)).*protect/s;

export function errorsIn({ diagnostics = [] }: PreviewJson): string[] {
  return diagnostics.filter(({ severity }) => severity === "error").map(({ message = "" }) => message.trim());
}

/** Nothing if the preview has failed for another cause. Errors that only follow from a refusal are left out. */
export function refusalsIn({ diagnostics = [] }: PreviewJson): string[] | undefined {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const own = errors.flatMap(
    ({ message = "" }) => (OF_GUARD.exec(message) ?? OF_PROGRAM.exec(message))?.[1]?.trim() ?? [],
  );
  const urns = errors
    .filter(({ message = "" }) => PROTECTED.test(message))
    .map(({ message = "", urn = "" }) => /"(urn:[^"]+)"/.exec(message)?.[1] ?? urn);
  const byKind = groupBy(new Set(urns), (urn) => urn.split("::")[2]?.split(":").at(-1) ?? "resource");
  const ofProtection = [...byKind].map(([kind, some]) => {
    const names = someOf(some.map((urn) => urn.split("::").slice(3).join("::")));
    return (
      `The change would delete or replace the ${kind} ${names}, which \`protect\` covers. To go ahead, undo the ` +
      "change, set `protect: false`, and run `pulumi up` first."
    );
  });
  const reasons = [...new Set([...own, ...ofProtection])];
  return reasons.length > 0 ? reasons : undefined;
}
