// The load balancers that the cloud controller makes are in no state. They keep Neutron from deleting their subnet, and
// only the controller cleans up after them, so they have to go while the cluster still runs.
import { changedKeys, type Provider } from "../../runtime/provider";
import { pick } from "../../validation/shapes";
import { type Credential, tokenFor } from "../cloud/keystone";
import { inOctavia, REQUEST_MS } from "../cloud/requests";

export interface ServiceBalancersInputs {
  credential: Credential;
  /** Empty on a cloud without Octavia. */
  octaviaUrl: string;
  subnetId: string;
  /** How the names of this cluster's balancers start. In the stack's own subnet, those of any cluster name count. */
  prefix: string;
}

const KEYS = ["credential", "octaviaUrl", "subnetId", "prefix"] as const;

interface ListedBalancer {
  id: string;
  name: string;
}

async function listBalancers({ credential, octaviaUrl, subnetId, prefix }: ServiceBalancersInputs) {
  const url = inOctavia(octaviaUrl, `/v2.0/lbaas/loadbalancers?vip_subnet_id=${subnetId}`);
  const headers = { "X-Auth-Token": await tokenFor(credential) };
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(REQUEST_MS) });
  if (!response.ok) throw new Error(`Octavia answers with status ${response.status}`);
  const { loadbalancers } = (await response.json()) as { loadbalancers: ListedBalancer[] };
  return loadbalancers.filter(({ name }) => name.startsWith(prefix));
}

/** This resource depends on the whole cluster, so Pulumi deletes it first. */
export const serviceBalancersProvider: Provider<ServiceBalancersInputs> = {
  create: async (inputs) => ({ id: "service-balancers", outs: pick(inputs, KEYS) }),
  diff: async (_id, olds, news) => ({ changes: changedKeys(olds, news, KEYS).length > 0 }),
  update: async (_id, _olds, news) => ({ outs: pick(news, KEYS) }),

  async delete(_id, olds) {
    if (!olds.octaviaUrl) return;
    const balancers = await listBalancers(olds).catch((error: Error) => {
      const hint = `\`openstack loadbalancer list --vip-subnet-id ${olds.subnetId}\` shows them`;
      console.warn(
        `warning: the load balancers of Services were not looked for (${error.message}). ${hint}.`,
      );
      return [];
    });
    if (balancers.length === 0) return;
    throw new Error(
      [
        "The cluster's Services still have these load balancers, which the stack did not make:",
        ...balancers.map(({ id, name }) => `  ${name} (${id})`),
        "Delete those Services with kubectl, wait until the cloud controller has deleted their balancers, and run this again.",
        "If the controller no longer runs, use `openstack loadbalancer delete --cascade --wait ID`.",
      ].join("\n"),
    );
  },
};
