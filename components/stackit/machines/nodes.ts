// The bastion and the nodes.
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import { renderCloudInit } from "../../machines/cloud-init";
import { sampleDevices } from "../../machines/devices/devices";
import { nodeUserData, sshUserOf } from "../../machines/node-user-data";
import { OutageGuard } from "../../machines/rollout/outage-guard";
import { IN_SEQUENCE, Rollout } from "../../machines/rollout/rollout";
import { admitsEtcdByAddress, ETCD, ruleAdmissions, workerAdmissions } from "../../model/firewall";
import type { Role } from "../../model/node-group-args";
import { sshCidrsOf } from "../../model/ssh";
import { tcp } from "../../model/traffic";
import { asOutput } from "../../runtime/arguments";
import { guardUserData } from "../../settings/user-data-guard";
import type { MachineGroup } from "../plan/groups";
import type { Site } from "../site";
import { Fleet } from "./fleet";
import type { FleetMachine, JumpHost } from "./fleet-addresses";
import { nodeSteps } from "./steps";

export function buildBastion(site: Site, group: MachineGroup) {
  const fleet = new Fleet(site, group);
  const [machine] = fleet.machines as [Required<FleetMachine>];
  const rules = sshCidrsOf(site.settings).map((cidr) => fleet.firewall.allowFrom(tcp(22), cidr));
  const userData = asOutput({ boot: machine.ssh.firstBoot, insideCidrs: [site.network.cidr] }).apply(
    ({ boot, ...options }) => renderCloudInit(boot, options),
  );
  const { server } = fleet.boot(machine, { userData: () => userData });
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

/** Registers the node groups. The control planes of all groups share one rollout. */
export function buildNodes(
  site: Site,
  groups: MachineGroup[],
  bastion?: JumpHost,
  kubernetes?: KubeadmCluster,
): Fleet[] {
  const { distribution, network, openshift = {} } = site.settings;
  const ofControlPlanes = new Rollout(IN_SEQUENCE);
  // No group's name has a dot, so no group's guard is named like this one.
  const outages = new OutageGuard(
    `${site.name}.control-plane`,
    { what: "control planes", allowsDeletions: true },
    () => ofControlPlanes.last,
    site.parent,
  );
  return groups.map((group) => {
    const { role } = group;
    const servesApi = role === "control-plane" || role === "bootstrap";
    const { nodes: ofNodes, "control-plane": ofControlPlane } = site.nodeFirewalls;
    const nodeFirewalls = servesApi ? [ofNodes, ofControlPlane] : [ofNodes];
    const fleet = new Fleet(site, group, { bastion, nodeFirewalls, sshUser: sshUserOf(distribution) });
    if (!servesApi) site.open(fleet.firewall, workerAdmissions(network));
    site.open(fleet.firewall, ruleAdmissions(group.rules));
    const userDataOf = nodeUserData(
      { ...group, role: role as Role, distribution, openshift, insideCidrs: [site.network.cidr] },
      site.parent,
    );
    const sampleUserData = userDataOf(
      site.login.sample(fleet.machines.at(-1)?.name ?? ""),
      sampleDevices(group),
    );
    const measured = { setting: group.setting, machines: fleet.states, sampleUserData };
    const fits = guardUserData(fleet.name, measured, site.parent);
    const guards = role === "control-plane" ? [outages.add(fleet.states, fleet.isReachable)] : [];
    const rollout = role === "control-plane" ? ofControlPlanes : new Rollout(group.maxUnavailable);

    for (const machine of fleet.machines) {
      const own = { name: machine.key, ipRange: machine.address.apply((address) => `${address}/32`) };
      const rules = servesApi && admitsEtcdByAddress(network) ? [ofControlPlane.allowFrom(ETCD, own)] : [];
      const needs = [fits, ...guards, ...rules, ...(kubernetes?.preparations ?? [])];
      rollout.add((after) => {
        const booted = fleet.boot(machine, {
          userData: (devices) => userDataOf(machine.ssh?.firstBoot, devices),
          after,
          needs,
        });
        return nodeSteps(fleet, booted, { guards, kubernetes });
      });
    }
    fleet.keepKeys();
    return fleet;
  });
}
