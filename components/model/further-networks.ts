// The networks in which a group's nodes have an interface, beside the cluster's own.
import { z } from "zod";
import { address } from "../validation/addresses";
import { flag, matching, text } from "../validation/fields";
import { input, isOutputOrPromise, NOT_PLAIN, plain } from "../validation/inputs";
import { type Problem, under } from "../validation/problems";
import { list, named, section } from "../validation/shapes";
import { DECIDES_FIREWALL_RULES, PLANS_ADDRESSES } from "./reasons";
import { firewallRule, firewallRuleProblems } from "./traffic";

const furtherNetwork = section({
  network: input(text("a name or id from `openstack network list`")).optional(),
  subnet: input(text("a name or id from `openstack subnet list`")).optional(),
  firstAddress: plain(address, PLANS_ADDRESSES).optional(),
  rules: plain(list(firewallRule, 200), DECIDES_FIREWALL_RULES).default([]),
  portSecurity: plain(flag, DECIDES_FIREWALL_RULES).default(true),
});

export type FurtherNetwork = z.output<typeof furtherNetwork>;

const name = matching(
  /^\w[\w .-]{0,62}$/,
  "write at most 63 letters, digits, spaces and - _ . here, and the network's own name in its key `network`",
);

const byName = named(name, furtherNetwork, 8);

/** Networks that need no settings may be written as a list of names. */
export const furtherNetworks = z.preprocess((given, context) => {
  const names = [given].flat();
  const awaited = names.findIndex(isOutputOrPromise);
  if (awaited >= 0) return context.addIssue({ ...NOT_PLAIN, path: [awaited] });
  const areNames = given !== "" && names.every((each) => typeof each === "string");
  return areNames ? Object.fromEntries(names.map((each) => [each, {}])) : given;
}, byName) as unknown as z.ZodType<z.output<typeof byName>, z.input<typeof byName> | string[]>;

/** Paths start at the networks' names. */
export function* furtherNetworkProblems(all: Record<string, FurtherNetwork>): Iterable<Problem> {
  for (const [name, { rules, portSecurity }] of Object.entries(all)) {
    if (!portSecurity && rules.length > 0) {
      const fix = "portSecurity is false, so nothing filters this interface; remove one of the two";
      yield { path: [name, "rules"], fix };
    }
    for (const [index, rule] of rules.entries())
      yield* under([name, "rules", index], firewallRuleProblems(rule));
  }
}
