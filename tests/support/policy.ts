import { stackInLab } from "./openstack-lab";
import { violationsOf, withPolicies } from "./review";

/** A first preview in the OpenStack lab, under the policy pack. */
export async function previewed(settings, options) {
  const stack = await stackInLab("policy", settings, options);
  const result = await stack.attempt("preview", ...withPolicies(stack));
  stack.remove();
  return { ...result, violations: violationsOf(result) };
}
