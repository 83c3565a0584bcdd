import * as openstack from "@pulumi/openstack";
import type * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../../runtime/arguments";
import { required } from "../cloud/cloud";
import type { ClusterNetwork } from "../cluster-network";
import type { FleetMachine } from "../machines/fleet-addresses";
import { hostRange, type NamedRange } from "./firewall";

interface PublicAddressArgs {
  network: ClusterNetwork;
  /** What the address is for, which is also its section in the settings. */
  purpose: string;
  /** A floating IP that the project already holds. */
  existing: pulumi.Input<string> | undefined;
  /** The id of an adopted balancer, to which that address may lead already. */
  heldBy?: string;
  protect?: boolean;
}

/** A floating IP, new or existing. It stays the same when what stands behind it is replaced. */
export class PublicAddress {
  /** Absent if the address existed before. */
  readonly floatingIp?: openstack.networking.FloatingIp;
  /** Known before the address leads anywhere. */
  readonly address: pulumi.Output<string>;

  constructor(
    private readonly name: string,
    private readonly args: PublicAddressArgs,
    private readonly parent: pulumi.Resource,
  ) {
    const { network, purpose, existing, heldBy, protect } = args;
    const setting = `${purpose}.floatingIp`;
    const given = existing === undefined ? undefined : asOutput(existing);
    const fixed = asOutput({
      [setting]: {
        value: given ?? "none",
        wayOut: "the address that clients know would be given up. Set it back",
      },
    });
    network.context.guard(
      `${name}-address-guard`,
      { fixed, builds: given && unused(setting, given, heldBy, parent) },
      parent,
    );

    if (given) {
      this.address = given;
      return;
    }
    this.floatingIp = allocate(name, network.context.named(purpose), network, { parent, protect });
    this.address = this.floatingIp.address;
  }

  /** The address as a range, for firewall rules. */
  get range(): NamedRange {
    return hostRange(`${this.args.purpose}-public-address`, this.address);
  }

  /** Associates the address with a port. The result resolves once the association exists. */
  pointAt(portId: pulumi.Input<string>): pulumi.Output<string> {
    return associate(this.name, { floatingIp: this.address, portId }, this.args.network, this.parent);
  }
}

interface Options {
  parent: pulumi.Resource;
  protect?: boolean;
}

/** `recover` knows the address by its `description`. */
function allocate(
  name: string,
  description: pulumi.Input<string>,
  network: ClusterNetwork,
  { parent, protect }: Options,
) {
  const pool = network.context.externalNetwork().apply((external) => `${external.name}`);
  return new openstack.networking.FloatingIp(
    name,
    { pool, description, tags: network.tags },
    {
      parent,
      protect: protect || undefined,
      dependsOn: network.context.guardsPassed,
      ignoreChanges: ["pool"],
    },
  );
}

function associate(
  name: string,
  inputs: openstack.networking.FloatingIpAssociateArgs,
  { context, subnets }: ClusterNetwork,
  parent: pulumi.Resource,
): pulumi.Output<string> {
  const opts = {
    parent,
    dependsOn: [context.guardsPassed, ...subnets.balancerRouting],
    deleteBeforeReplace: true,
  };
  return new openstack.networking.FloatingIpAssociate(name, inputs, opts).floatingIp;
}

/** Gives a node a floating IP. It leads to the node's port, and so outlives the server. */
export function nodeAddress(
  { key, name, port }: Pick<FleetMachine, "key" | "name" | "port">,
  network: ClusterNetwork,
  opts: Options,
): pulumi.Output<string> {
  const { address } = allocate(key, name, network, opts);
  network.context.nodesPublicRanges.push(hostRange(`public-address-of-${key}`, address));
  return associate(key, { floatingIp: address, portId: port.id }, network, opts.parent);
}

/**
 * The guard's check that an existing floating IP is free. Neutron would take it from its present port without asking.
 */
function unused(
  setting: string,
  given: pulumi.Output<string>,
  heldBy: string | undefined,
  parent: pulumi.Resource,
) {
  return given.apply(async (address) => {
    const lookUp = openstack.networking.getFloatingIp({ address }, { parent });
    const { portId } = await required(setting, address, "floating IP", lookUp);
    const port = portId && heldBy ? await openstack.networking.getPort({ portId }, { parent }) : undefined;
    const isFree = !portId || port?.deviceId === `lb-${heldBy}`;
    const inUse = `port ${portId} uses it; free it with \`openstack floating ip unset --port ${address}\``;
    return {
      machines: { [`${setting} ${address}`]: { generation: "1", size: "" } },
      obstacles: isFree ? [] : [inUse],
    };
  });
}
