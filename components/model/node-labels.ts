// The labels and taints that a node group has in Kubernetes.
import { z } from "zod";
import { choice, dnsName, field, Refusal } from "../validation/fields";
import { type CheckedInput, input, isOutputOrPromise, mapInput, NOT_PLAIN } from "../validation/inputs";
import { isMap, named, set } from "../validation/shapes";
import type { TaintArgs } from "./node-group-args";

/** Every node has this label, whose value is the name of the node's group. */
const GROUP_LABEL = "kube-foundation/group";

export const CONTROL_PLANE_TAINT = "node-role.kubernetes.io/control-plane:NoSchedule";

const NAME = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const NAME_RULE = "at most 63 letters and digits, with - _ . between them";

function isKey(key: string): boolean {
  const [, prefix, name = ""] = /^(?:([^/]+)\/)?([^/]*)$/.exec(key) ?? [];
  return NAME.test(name) && (prefix === undefined || dnsName.safeParse(prefix).data === prefix);
}

const isValue = (value: string) => value === "" || NAME.test(value);

const labelKey = field(
  `write ${NAME_RULE}, after an optional prefix in lower case such as example.org/`,
  (key) => {
    if (key.startsWith("kube-foundation/"))
      return new Refusal("the stack writes this key itself; choose another");
    if (/^(beta\.)?kubernetes\.io\/(hostname|os|arch)$/.test(key))
      return new Refusal("the kubelet writes this key itself; choose another");
    return isKey(key) ? key : undefined;
  },
);

const labelText = field(`write ${NAME_RULE}, or ""`, (value) => (isValue(value) ? value : undefined));

/** A key with nothing after it is a label with an empty value, as roles have. */
const labelValue = z.preprocess((given) => given ?? "", labelText) as unknown as typeof labelText;

export const labels = input(named(labelKey, input(labelValue), 100));

const effect = choice(["NoSchedule", "PreferNoSchedule", "NoExecute"]);

export function parseTaint(taint: string): TaintArgs {
  const [, key = "", value, effect] = /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/s.exec(taint) ?? [];
  return { key, ...(value && { value }), effect: effect as TaintArgs["effect"] };
}

export const taintText = ({ key, value, effect }: TaintArgs) => `${key}${value ? `=${value}` : ""}:${effect}`;

/** A node has at most one taint with each key and effect. */
export const taintId = ({ key, effect }: TaintArgs) => `${key}:${effect}`;

const taintAsText = field(
  "write key=value:effect or key:effect, where the effect is NoSchedule, PreferNoSchedule or NoExecute",
  (given) => {
    const { key, value = "", ...rest } = parseTaint(given.replaceAll(/\s*([=:])\s*/g, "$1"));
    if (/^node\.(cloudprovider\.)?kubernetes\.io\//.test(key))
      return new Refusal("Kubernetes sets and removes this taint itself; choose another key");
    const known = effect.safeParse(rest.effect).data;
    return known && isKey(key) && isValue(value) ? taintText({ key, value, effect: known }) : undefined;
  },
);

/** A taint may also be written as in a Node's manifest. */
const taint = z.preprocess((given, context) => {
  if (isOutputOrPromise(given)) return context.addIssue({ ...NOT_PLAIN });
  if (!isMap(given)) return given;
  const awaited = Object.keys(given).find((key) => isOutputOrPromise(given[key]));
  if (awaited) return context.addIssue({ ...NOT_PLAIN, path: [awaited] });
  const { key, value, effect, ...others } = given;
  const parts = [key, value ?? "", effect];
  const isPlain =
    Object.keys(others).length === 0 &&
    parts.every((part) => part !== undefined && !(part instanceof Object));
  return isPlain ? `${parts[0]}=${parts[1]}:${parts[2]}` : given;
}, taintAsText) as unknown as z.ZodType<string, string | TaintArgs>;

export const taints = set(taint, 100).refine(
  (all) => new Set(all.map(parseTaint).map(taintId)).size === all.length,
  "two taints have the same key and effect; keep one",
);

export type Labels = Record<string, string>;

/** The labels of a group's nodes: the user's own, and the group's name. */
export function labelsOf(group: string, own: z.output<typeof labels>) {
  return mapInput(own, (known) => ({ ...known, [GROUP_LABEL]: group })) as CheckedInput<Labels>;
}

const OPEN_TO_KUBELETS =
  /^((.+\.)?(node|kubelet)\.kubernetes\.io\/|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)$)/;

/** Whether a kubelet may give its own Node this label. A kubelet that is given any other label exits. */
export function kubeletMaySet(key: string): boolean {
  return !/^(.+\.)?(kubernetes|k8s)\.io\//.test(key) || OPEN_TO_KUBELETS.test(key);
}
