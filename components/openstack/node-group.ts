import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { asOutput } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { KubeadmCluster } from "../kubeadm/kubeadm-cluster";
import { ClusterLogin } from "../machines/cluster-login";
import { fixedOfGroup } from "../runtime/changes";
import { admitsEtcdByAddress, ETCD, ruleAdmissions, workerAdmissions } from "../model/firewall";
import { describeGroup } from "../handoff/outputs";
import type { SummaryInputs } from "../handoff/summary-inputs";
import { CONTROL_PLANE_BACK } from "../runtime/wait";
import { nodeUserData, sshUserOf } from "../machines/node-user-data";
import { groupName } from "../validation/fields";
import { groupProblems } from "../model/group-rules";
import { openStackGroupProblems } from "./rules/group-rules";
import { image, libvirtGroupShape, nodeGroupShape, openStackGroupShape } from "../model/node-group";
import { openshift } from "../settings/openstack";
import type { Problem } from "../validation/problems";
import { instance, section } from "../validation/shapes";
import { Bastion } from "./bastion";
import { ClusterNetwork } from "./cluster-network";
import { type Firewall, hostRange } from "./network/firewall";
import { Fleet, type FleetSettings } from "./machines/fleet";
import type { OpenStackMachine } from "./machines/machine";
import { type FleetMachine } from "./machines/fleet-addresses";
import { sampleDevices } from "../machines/devices/devices";
import { nodeAddress } from "./network/public-address";
import { insideCidrsOf } from "./network/subnets";
import { referenceProblems, takenName } from "./rules/references";
import { input, isOutput, mapInput, plain } from "../validation/inputs";
import { NAMES_MACHINES } from "../model/reasons";
import { settingsShape } from "../settings/settings";
import { describedBy } from "../validation/described";
import type { GroupArgs, Role } from "../model/node-group-args";
import type { OpenShiftArgs } from "../settings/openstack-args";

/** The arguments of `NodeGroup`. */
export interface NodeGroupArgs extends GroupArgs {
  /** The network that the nodes join. The network can't change later. */
  network: ClusterNetwork;
  /** The name or id of a Glance image. A change applies to nodes made afterwards. */
  image: pulumi.Input<string>;
  /** The name or id of a flavor. A change resizes the nodes, which restarts them. */
  flavor: pulumi.Input<string>;
  /**
   * The middle of the nodes' names, as in `<clusterName>-<groupName>-<number>`. The name can change only together
   * with `renamedFrom`. The default is the component's name.
   */
  groupName?: string;
  /**
   * The SSH keys of the nodes, and the `machines` settings of nodes made afterwards. By default the group gets a key
   * of its own.
   */
  login?: ClusterLogin;
  /**
   * The bastion from which the nodes admit SSH, so that the stack can wait for each control plane. A change replaces
   * nothing. By default there is none.
   */
  bastion?: Bastion;
  /** Installs Kubernetes on the nodes. A change replaces nothing. By default nothing is installed. */
  kubernetes?: KubeadmCluster;
  /**
   * Where OpenShift's nodes fetch their configuration. A change applies to nodes made afterwards. By default they
   * get only `userData`.
   */
  openshift?: pulumi.Input<OpenShiftArgs>;
  /**
   * Whether control-plane servers, data disks and floating IPs are protected from deletion. A change replaces nothing. The default
   * is false.
   */
  protect?: boolean;
}

// The constructor fills `groupName` in. The rules ask for `flavor`, unless `nodeFlavors` covers every node.
const schema = describedBy<NodeGroupArgs, ".groupName is optional" | ".flavor is optional">()(
  section({
    ...nodeGroupShape,
    ...openStackGroupShape,
    ...libvirtGroupShape,
    image,
    groupName: plain(groupName, NAMES_MACHINES),
    network: instance(ClusterNetwork),
    login: instance(ClusterLogin).optional(),
    bastion: instance(Bastion).optional(),
    kubernetes: instance(KubeadmCluster).optional(),
    openshift: input(openshift).default({}),
    protect: settingsShape.protect,
  }),
);

type Arguments = z.output<typeof schema>;

function* problems(args: Arguments): Iterable<Problem> {
  yield* referenceProblems(args);
  if (Object.hasOwn(args.network.context.declared.sections.nodeGroups, args.groupName)) {
    yield takenName(["groupName"], `a group ${args.groupName}`);
  }
  yield* groupProblems(args.network.context.settings, args.groupName, args);
  yield* openStackGroupProblems(args.network.context.settings, args.groupName, args);
  const { directSsh, distribution } = args.network.context.settings;
  if (args.kubernetes && !((args.bastion || directSsh) && distribution === "kubeadm")) {
    const fix = "it needs a bastion or the network's directSsh, and the distribution kubeadm";
    yield { path: ["kubernetes"], shownAs: "given", fix };
  }
}

const CONSTELLATION_DISKS = { diskGiB: 5, stateDisk: { sizeGiB: 30 } };

/** A node, with the resources that it consists of. */
export interface Node extends OpenStackMachine {
  /** The name of the node's group. */
  group: string;
  /** The role of the node's group. */
  role: Role;
  /** The node's floating IP address. Absent without `floatingIps`. */
  publicAddress?: pulumi.Output<string>;
}

/**
 * Numbered nodes that are alike: a port, a server and a host key for each, with their data disks,
 * a server group and a security group. Only a higher generation replaces a node.
 */
export class NodeGroup extends pulumi.ComponentResource {
  /** The group's name in the settings. */
  readonly groupName: string;
  /** The role of the group's nodes. */
  readonly role: Role;
  /** The login whose keys the nodes take. */
  readonly login: ClusterLogin;
  /** The security group that only this group's nodes are in. */
  readonly firewall: Firewall;
  /** The nodes, in the order of their numbers. */
  readonly nodes: Node[];
  /** @internal */
  readonly network: ClusterNetwork;
  /** @internal */
  readonly description: ReturnType<typeof describeGroup>;

  constructor(given: string, args: NodeGroupArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = checkedArguments(
      `NodeGroup "${given}"`,
      schema,
      { groupName: given, ...args },
      problems,
    );
    const { network, bastion, groupName, renamedFrom, role } = settings;
    const firstName = renamedFrom ?? groupName;
    // A component that is named for its group stays in the state under the group's first name.
    const name = args.groupName ? given : (renamedFrom ?? given);
    const summary: SummaryInputs = {
      cluster: network.context.settings.clusterName,
      groups: { [groupName]: role },
      renamedFrom: renamedFrom ? { [groupName]: renamedFrom } : undefined,
    };
    super("kube-foundation:index:NodeGroup", name, summary, opts);
    const setting = `nodeGroups.${groupName}`;
    const servesApi = role === "control-plane" || role === "bootstrap";

    const { declared } = network.context;
    declared.kubernetes ??= settings.kubernetes;
    declared.add({ nodeGroups: { [groupName]: settings }, install: declared.kubernetes?.settings });

    this.network = network;
    this.groupName = groupName;
    this.role = role;
    this.description = describeGroup(groupName, settings);
    this.login = settings.login ?? new ClusterLogin(`${name}-login`, {}, { parent: this });

    const fleet = new Fleet(
      name,
      {
        network,
        bastion,
        groupName,
        role,
        setting,
        login: this.login,
        group: fleetSettings(settings),
        nodeFirewalls: [network.nodeFirewall, ...(servesApi ? [network.controlPlaneFirewall] : [])],
        sshUser: sshUserOf(network.distribution),
      },
      this,
    );
    if (!servesApi) network.open(fleet.firewall, workerAdmissions(network.context.settings));
    network.context.groupFirewalls.add(groupName, fleet.firewall);
    network.open(fleet.firewall, ruleAdmissions(settings.rules));
    const userData = this.userDataFor(settings);
    const remedy =
      "running nodes would stay what they are. Set it back, or add a new group and empty this one";
    const machines = fleet.boot({
      userData: ({ ssh, adoption, devices }) => (adoption ? undefined : userData(ssh?.firstBoot, devices)),
      sampleUserData: userData(this.login.sample(fleet.machines.at(-1)?.name ?? ""), sampleDevices(settings)),
      readyCommand: CONTROL_PLANE_BACK,
      kubernetes: settings.kubernetes,
      rulesOf: servesApi ? (machine) => etcdRulesOf(network, machine) : undefined,
      fixed: {
        ...fixedOfGroup({ setting, renamedFrom }, { role: { value: role, wayOut: remedy } }),
        groupName: { value: firstName, wayOut: remedy },
      },
    });
    fleet.keepKeys();
    if (!settings.login) this.login.keyring.declarations.finish();

    this.firewall = fleet.firewall;
    this.nodes = machines.map((machine) => ({
      ...machine,
      group: groupName,
      role,
      ...(settings.floatingIps && {
        publicAddress: nodeAddress(machine, network, { parent: this, protect: settings.protect }),
      }),
    }));
    // These are outputs because the policy pack and the next run's `Inventory` can't read a component's inputs.
    this.registerOutputs({ cluster: summary.cluster, group: firstName, role });
  }

  /** Gives a node's first-boot data, in the distribution's format. */
  private userDataFor(args: Arguments) {
    const { context, distribution, subnets } = args.network;
    const { constellation } = context.settings;
    if (!constellation)
      return nodeUserData({ ...args, distribution, insideCidrs: insideCidrsOf(subnets) }, this);
    const userData = constellation.userDataWith(context.declarations.whenComplete(() => context.apiAddress));
    return (): pulumi.Output<string> => userData;
  }
}

function etcdRulesOf(
  { context: { settings }, controlPlaneFirewall }: ClusterNetwork,
  { key, address }: FleetMachine,
) {
  return admitsEtcdByAddress(settings) ? [controlPlaneFirewall.allowFrom(ETCD, hostRange(key, address))] : [];
}

function fleetSettings(args: Arguments): FleetSettings {
  const { network, groupName, renamedFrom, role, kubernetes, tags, metadata } = args;
  const group = {
    ...args,
    installed: kubernetes !== undefined,
    controlPlanesOf: role === "control-plane" ? kubernetes?.settings : undefined,
  };
  const identity = network.context.settings.constellation?.tagsAndMetadata(renamedFrom ?? groupName, role);
  if (!identity) return group;
  return {
    ...group,
    diskGiB: args.diskGiB ?? CONSTELLATION_DISKS.diskGiB,
    stateDisk: args.stateDisk ?? CONSTELLATION_DISKS.stateDisk,
    tags: mapInput(tags, (own) => [...own, ...identity.tags]),
    metadata: isOutput(metadata)
      ? asOutput([metadata, identity.metadata] as const).apply(([own, ours]) => ({ ...own, ...ours }))
      : { ...metadata, ...identity.metadata },
  };
}
