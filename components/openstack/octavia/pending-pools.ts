// When a monitor is deleted, early releases of Octavia's OVN provider report the balancer's first pool as active, and
// not the monitor's own. That pool then stays pending until it is next updated, which Pulumi's provider never tries.
import * as openstack from "@pulumi/openstack";
import type * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../runtime/arguments";
import { poll } from "../../runtime/poll";
import { publicUrl } from "../cloud/cloud";
import { inOctavia, REQUEST_MS } from "../cloud/requests";

/** Octavia answers this while it is busy with another change to the balancer. */
const CONFLICT = 409;

/** Updates each pool without changing it. The token never reaches the state. */
export async function releasePools(poolIds: string[], parent: pulumi.Resource): Promise<void> {
  if (poolIds.length === 0) return;
  const scope = await openstack.identity.getAuthScope(
    { name: "kube-foundation", setTokenId: true },
    { parent },
  );
  const api = inOctavia(publicUrl(scope, "load-balancer"), "/v2.0/lbaas");

  for (const id of poolIds) {
    const update = () =>
      fetch(`${api}/pools/${id}`, {
        method: "PUT",
        headers: { "X-Auth-Token": scope.tokenId, "Content-Type": "application/json" },
        body: JSON.stringify({ pool: { admin_state_up: true } }),
        signal: AbortSignal.timeout(REQUEST_MS),
      });
    const failure = await poll(update, {
      until: ({ status }) => status !== CONFLICT,
      timeoutSeconds: 120,
      intervalSeconds: 1,
    }).then(
      ({ ok, status }) => (ok ? undefined : `status ${status}`),
      (error: Error) => String(error.cause ?? error),
    );
    if (!failure) continue;
    refuse(
      `Octavia's OVN provider has left a pool pending, and the stack could not release it (${failure}). ` +
        `Run this, and then \`pulumi up\` again:\n  openstack loadbalancer pool set --enable ${id}`,
    );
  }
}
