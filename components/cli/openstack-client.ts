// Questions that the OpenStack provider has no look-up for, put to the `openstack` client.
import { type Resource, type Stack, textOf } from "../review/stack";
import { runClient } from "./programs";

/** The client's options for the cloud and region of the resource's provider. The rest comes from the environment. */
export function cloudOptions(stack: Stack, { provider = "" }: Resource): string[] {
  const { inputs = {} } = stack.resources.find(({ urn }) => provider.startsWith(`${urn}::`)) ?? {};
  const options = { "--os-cloud": textOf(inputs.cloud), "--os-region-name": textOf(inputs.region) };
  return Object.entries(options).flatMap(([option, value]) => (value ? [`${option}=${value}`] : []));
}

/** Runs the client on the cloud of a resource's provider, and gives its JSON. Throws with the client's own words. */
export async function askCloud<T>(
  stack: Stack,
  resource: Resource,
  words: string[],
  timeoutSeconds: number,
): Promise<T> {
  const args = [...cloudOptions(stack, resource), ...words];
  const { ok, stdout, stderr } = await runClient("openstack", args, { timeoutSeconds });
  if (!ok) throw new Error(stderr.trim().split("\n").at(-1));
  return JSON.parse(stdout) as T;
}
