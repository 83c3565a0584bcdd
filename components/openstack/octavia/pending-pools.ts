// When a monitor is deleted, early releases of Octavia's OVN provider report the balancer's first pool as active, and
// not the monitor's own. That pool then stays pending until it is next updated, which Pulumi's provider never tries.
import * as openstack from "@pulumi/openstack";
import type * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../runtime/arguments";
import { poll } from "../../runtime/poll";
import { publicUrl } from "../cloud/cloud";
import { inOctavia, PENDING_UPDATE, REQUEST_MS } from "../cloud/requests";

/** Octavia answers this while it is busy with another change to the balancer. */
const CONFLICT = 409;

/**
 * Updates a pool, without changing it, until the pool is no longer pending. One update is not always enough: Octavia
 * marks the pool as pending only after it has told the provider, and so can overwrite a quick provider's answer.
 */
export async function releasePool(url: string, token: string, timeoutSeconds = 120): Promise<void> {
  async function call(method: string, body?: string) {
    const headers = { "X-Auth-Token": token, "Content-Type": "application/json" };
    const response = await fetch(url, { method, headers, body, signal: AbortSignal.timeout(REQUEST_MS) });
    if (!response.ok && response.status !== CONFLICT) throw new Error(`status ${response.status}`);
    return (await response.json()) as { pool: { provisioning_status: string } };
  }
  const status = await poll(async () => (await call("GET")).pool.provisioning_status, {
    until: (status) => status !== PENDING_UPDATE,
    beforePause: () => call("PUT", JSON.stringify({ pool: { admin_state_up: true } })),
    timeoutSeconds,
    intervalSeconds: 0.5,
  });
  if (status === PENDING_UPDATE) throw new Error(`still pending after ${timeoutSeconds} s`);
}

/** The token never reaches the state. */
export async function releasePools(poolIds: string[], parent: pulumi.Resource): Promise<void> {
  if (poolIds.length === 0) return;
  const scope = await openstack.identity.getAuthScope(
    { name: "kube-foundation", setTokenId: true },
    { parent },
  );
  const api = inOctavia(publicUrl(scope, "load-balancer"), "/v2.0/lbaas");
  for (const id of poolIds) {
    await releasePool(`${api}/pools/${id}`, scope.tokenId).catch((error: Error) =>
      refuse(
        `Octavia's OVN provider has left a pool pending, and the stack could not release it (${error.cause ?? error.message}). ` +
          `Run this, and then \`pulumi up\` again:\n  openstack loadbalancer pool set --enable ${id}`,
      ),
    );
  }
}
