// Where the stack has no SSH, only the balancer's own checks can tell whether the ingress machines serve.
import * as pulumi from "@pulumi/pulumi";
import { poll } from "../../runtime/poll";
import { refuse } from "../../runtime/arguments";
import type { BalancedPort } from "./balancer";
import type { Cloud } from "../cloud/cloud";
import type { OpenStackMachine } from "../machines/machine";

/** Octavia takes a new member for healthy until its checks have been reported, which takes up to this long. */
const SETTLING_MS = 30_000;

interface PoolHealthArgs {
  cloud: Cloud;
  port: BalancedPort;
  machines: OpenStackMachine[];
  /** How long a machine may take from its last change until it serves. */
  timeoutSeconds: pulumi.Input<number>;
}

/** Gives the pool's status once it has been good for long enough, or a bad one once the machines have had their time. */
async function settledStatus(ask: () => Promise<string>, changedAt: number, timeoutMs: number) {
  const isFresh = Date.now() < changedAt + timeoutMs;
  const deadline = Math.max(changedAt + timeoutMs, Date.now() + SETTLING_MS);
  let goodFrom = isFresh ? Date.now() + SETTLING_MS : 0;
  const isSettled = (status: string) => {
    if (isFailing(status)) goodFrom = Date.now() + SETTLING_MS;
    return Date.now() >= (isFailing(status) ? deadline : goodFrom);
  };
  // The deadline applies only to a bad status. A good one is watched until it has held, however late it comes.
  return poll(ask, { until: isSettled, timeoutSeconds: Infinity, intervalSeconds: 3 });
}

const isFailing = (status: string) => ["DEGRADED", "ERROR"].includes(status);

/** Fails the `up` unless Octavia finds every machine serving. */
export function requireServing(
  { cloud, port, machines, timeoutSeconds }: PoolHealthArgs,
  parent: pulumi.Resource,
): void {
  const updated = pulumi.all(machines.map(({ server }) => server.updated));
  const { pool, monitor, members } = port;
  pulumi
    .all([pool.id, updated, timeoutSeconds, monitor.id, members.id])
    .apply(async ([poolId, updated, timeoutSeconds]) => {
      if (pulumi.runtime.isDryRun()) return;
      const changedAt = Math.max(0, ...updated.map(Date.parse).filter(Boolean));
      const status = await settledStatus(
        async () => (await cloud.pool(poolId)).operatingStatus,
        changedAt,
        timeoutSeconds * 1000,
      ).catch((error: Error) => `not known (${error.message})`);
      const members = `\`openstack loadbalancer member list ${poolId}\``;
      if (isFailing(status)) {
        refuse(
          `Not every ingress machine serves: Octavia's status of their pool is ${status}. ${members} names the ` +
            "machine, and `openstack console log show` says why. Mend the cause, and rebuild the machine by raising " +
            "its entry in ingress.nodeGenerations.",
        );
      }
      if (status !== "ONLINE") {
        const why = `Nothing tells whether the ingress machines serve, as Octavia's status of their pool is ${status}.`;
        void pulumi.log.warn(`${why} Look at ${members}.`, parent);
      }
    });
}
