// Workarounds for faults of Octavia's OVN provider, which its first releases for Zed and 2023.1 have.
import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../runtime/arguments";
import { Guard } from "../../runtime/guard";
import type { Cloud } from "../cloud/cloud";
import type { ClusterNetwork } from "../cluster-network";
import type { Declarations } from "../../runtime/declarations";
import { releasePools } from "./pending-pools";
import type { ClusterContext } from "../cloud/cluster-context";

interface OvnMonitorsArgs {
  context: ClusterContext;
  balancerId: pulumi.Output<string>;
  /** What the balancer's first child waits for. */
  after: pulumi.Resource;
  /** Gives the balancer's last child apart from the monitors, once all are declared. */
  lastChild: () => pulumi.Resource;
}

/**
 * Refuses a new listener while the balancer has monitors that Pulumi has not deleted: those made by hand, by a failed
 * run, or by release 0.1.0. Releases the pools that the deleted monitors have left pending.
 */
async function makeWayForPorts(cloud: Cloud, balancerId: string, ports: number[], parent: pulumi.Resource) {
  const parts = await cloud.balancerParts(balancerId).catch((error: Error) => {
    void pulumi.log.warn(
      `Octavia did not tell whether the OVN balancer can take a new port: ${error.message}`,
      parent,
    );
  });
  if (parts && !pulumi.runtime.isDryRun()) await releasePools(parts.pendingPoolIds, parent);
  const missing = ports.filter((port) => !parts?.ports.includes(port));
  if (!parts?.monitorIds.length || missing.length === 0) return;
  const commands = parts.monitorIds.map(
    (id) => `\n  openstack loadbalancer healthmonitor delete --wait ${id}`,
  );
  refuse(
    `The OVN balancer has no listener for port ${missing.join(", ")}, and making one while it has a monitor can lock ` +
      `it for good. Delete its monitors, and run \`pulumi up --refresh\`, which makes the stack's own again:${commands.join("")}`,
  );
}

/**
 * The order of an OVN balancer's monitors. While the balancer has a monitor, a new listener locks it for good, and
 * deleting one monitor stops the others. So every change of ports deletes all monitors first, and makes them last.
 */
export class OvnMonitors {
  /** Exists once the balancer can take its new listeners. */
  readonly cleared: Guard;
  /** Replaced whenever the ports change. */
  private readonly portSet: Guard;
  private readonly ports: number[] = [];
  private previous: pulumi.Input<pulumi.Resource>;
  private readonly declarations: Declarations;

  constructor(
    private readonly name: string,
    { context: { cloud, declarations }, balancerId, after, lastChild }: OvnMonitorsArgs,
    parent: pulumi.Resource,
  ) {
    // An ingress tier adds its ports to the API's balancer, so the ports are known only once the cluster is complete.
    this.declarations = declarations;
    const replacementTrigger = declarations.whenComplete(() =>
      this.ports.toSorted((one, other) => one - other).join(),
    );
    const opts = { parent, dependsOn: after, replacementTrigger, deleteBeforeReplace: true };
    this.portSet = new Guard(`${name}-ports`, {}, opts);

    const checked = pulumi
      .all([balancerId, this.portSet.id])
      .apply(([id]) => makeWayForPorts(cloud, id, this.ports, parent));
    this.cleared = new Guard(`${name}-cleared`, {}, { parent, dependsOn: checked.apply(() => this.portSet) });
    this.previous = declarations.whenComplete(lastChild);
  }

  /**
   * Adds a port's monitor, which `make` creates. The monitor must use the `poolId` that `make` is given, and depend
   * on `after`.
   */
  add<Monitor extends pulumi.Resource>(
    port: number,
    poolId: pulumi.Output<string>,
    make: (poolId: pulumi.Output<string>, after: pulumi.Input<pulumi.Resource>) => Monitor,
  ): Monitor {
    if (this.declarations.isComplete) {
      refuse(
        `The OVN balancer "${this.name}" can take no further port. Declare every component of the cluster before you call openStackOutputs.`,
      );
    }
    this.ports.push(port);
    // Pulumi deletes whatever takes an input from a resource before it replaces that resource.
    const tied = pulumi.all([poolId, this.portSet.id]).apply(([id]) => id);
    const monitor = make(tied, this.previous);
    this.previous = monitor;
    return monitor;
  }
}

/** Octavia's API has had this version since OpenStack 2023.2, whose OVN provider checks floating IPs. */
const CHECKS_FLOATING_IPS_FROM = 27;

/** Why the public address of an OVN balancer may send calls to a dead member, if it may. */
async function whyUnchecked(cloud: Cloud): Promise<string | undefined> {
  const fault = "sends calls for a floating IP to dead servers too";
  try {
    if ((await cloud.octaviaMinorVersion()) >= CHECKS_FLOATING_IPS_FROM) return undefined;
    return `this cloud's Octavia is older than OpenStack 2023.2, and an OVN provider of that age ${fault}`;
  } catch (error) {
    const { message } = ((error as Error).cause ?? error) as Error;
    return `Octavia did not tell its version (${message}), and before OpenStack 2023.2 the OVN provider ${fault}`;
  }
}

/** Refuses a new public port with several members on a cloud that would not take a dead member out of it. */
export function guardPublicOvnPort(
  name: string,
  { network, purpose, port }: { network: ClusterNetwork; purpose: string; port: number },
  parent: pulumi.Resource,
): void {
  const remedies =
    `Use the amphora provider, or set ${purpose}.public to false. If the cloud's operator has ovn-octavia-provider ` +
    "2.2.0, 3.1.2 or 4.0.2, or if you accept the failed calls, set openstack.allowUncheckedFloatingIp to true";
  const reasons = network.context.settings.allowUncheckedFloatingIp
    ? []
    : whyUnchecked(network.context.cloud).then((why) => (why ? [`${why}. ${remedies}`] : []));
  const machines = { [`port ${port} at the public address`]: { generation: "1", size: "" } };
  network.context.guard(
    `${name}-public-guard`,
    { builds: pulumi.output({ machines, obstacles: reasons }) },
    parent,
  );
}
