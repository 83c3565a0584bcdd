// The bastion and the nodes.
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import { renderCloudInit } from "../../machines/cloud-init";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { nodeUserData, sshUserOf } from "../../machines/node-user-data";
import { Readiness } from "../../machines/readiness";
import { Rollout } from "../../machines/rollout";
import { admitsEtcdByAddress, ETCD, workerAdmissions } from "../../model/firewall";
import type { Role } from "../../model/node-group-args";
import { tcp } from "../../model/traffic";
import { asOutput } from "../../runtime/arguments";
import { CONTROL_PLANE_BACK } from "../../runtime/wait";
import type { MachineGroup } from "../plan/groups";
import type { Site } from "../site";
import { type BootedMachine, Fleet, type FleetMachine, type JumpHost } from "./fleet";

export function buildBastion(site: Site, group: MachineGroup) {
  const fleet = new Fleet(site, group);
  const [machine] = fleet.machines as [Required<FleetMachine>];
  const rules = site.settings.allowedCidrs.map((cidr) => fleet.firewall.allowFrom(tcp(22), cidr));
  const userData = asOutput({ boot: machine.ssh.firstBoot, insideCidrs: [site.network.cidr] }).apply(
    ({ boot, ...options }) => renderCloudInit(boot, options),
  );
  const { server } = fleet.boot(machine, { userData });
  const address = site.publicAddress("bastion", machine.nic.networkInterfaceId);
  // These URNs make whatever uses `sshHost` wait for the bastion's server and firewall rules.
  const open = [server, ...rules].map(({ urn }) => urn);
  const sshHost = asOutput({ host: machine.ssh.host, address, open }).apply(({ host, address }) => ({
    ...host,
    address,
  }));
  fleet.keepKeys(sshHost);
  return { firewall: fleet.firewall, sshHost, address };
}

/** Registers the node groups. A control plane is rebuilt or restarted only once the one before it is back. */
export function buildNodes(
  site: Site,
  groups: MachineGroup[],
  bastion?: JumpHost,
  kubernetes?: KubeadmCluster,
): Fleet[] {
  const { distribution, network, openshift = {} } = site.settings;
  const rollout = new Rollout(
    `${site.name}-control-plane`,
    { what: "control planes", allowsDeletions: true },
    site.parent,
  );
  return groups.map((group) => {
    const { role } = group;
    const servesApi = role === "control-plane" || role === "bootstrap";
    const { nodes: ofNodes, "control-plane": ofControlPlane } = site.nodeFirewalls;
    const nodeFirewalls = servesApi ? [ofNodes, ofControlPlane] : [ofNodes];
    const fleet = new Fleet(site, group, { bastion, nodeFirewalls, sshUser: sshUserOf(distribution) });
    if (!servesApi) site.open(fleet.firewall, workerAdmissions(network));
    const userDataOf = nodeUserData(
      { ...group, role: role as Role, distribution, openshift, insideCidrs: [site.network.cidr] },
      site.parent,
    );
    const guards = role === "control-plane" ? [rollout.add(fleet.states, fleet.isReachable)] : [];

    for (const machine of fleet.machines) {
      const own = { name: machine.key, ipRange: machine.address.apply((address) => `${address}/32`) };
      const rules = servesApi && admitsEtcdByAddress(network) ? [ofControlPlane.allowFrom(ETCD, own)] : [];
      const needs = [...guards, ...rules, ...(kubernetes?.preparations ?? [])];
      const boot = (after: BootedMachine["attachments"]) => {
        const booted = fleet.boot(machine, { userData: userDataOf(machine.ssh?.firstBoot), after, needs });
        return stepsAfter(booted, fleet, site, kubernetes);
      };
      if (role === "control-plane") rollout.next(boot);
      else boot([]);
    }
    fleet.keepKeys();
    return fleet;
  });
}

/** Registers the steps that log in to a machine, and gives what the next control plane has to wait for. */
function stepsAfter(
  machine: BootedMachine,
  { group, isReachable, sshRules }: Fleet,
  site: Site,
  kubernetes?: KubeadmCluster,
) {
  const { key, number, ssh, server, attachments, incarnation, generation } = machine;
  const after = [server, ...attachments, ...sshRules];
  if (!ssh || !isReachable) return after;
  const isControlPlane = group.role === "control-plane";
  const access = {
    host: ssh.host,
    privateKey: site.login.privateKeys,
    incarnation,
    timeoutSeconds: group.readyTimeoutSeconds,
  };
  const opts = { parent: site.parent, dependsOn: after };
  const back = isControlPlane ? [new Readiness(key, { ...access, command: CONTROL_PLANE_BACK }, opts)] : [];
  const node = {
    key: `${firstNameOf(group)}-${number}`,
    isControlPlane,
    generation,
    host: ssh.host,
    machineId: server.id,
    incarnation,
    after,
  };
  return [...back, ...(kubernetes ? [kubernetes.addNode(node)] : [])];
}
