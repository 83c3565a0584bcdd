// The steps that log in to a fleet's machines once their servers exist.
import * as pulumi from "@pulumi/pulumi";
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { keepDevices } from "../../machines/devices/devices";
import { labelsOf } from "../../model/node-labels";
import { Readiness } from "../../machines/rollout/readiness";
import { differsFrom, type RolloutMachine } from "../../machines/rollout/survey";
import { flavorOf } from "../../runtime/flavors";
import { mapInput } from "../../validation/inputs";
import type { BootedMachine, Fleet } from "./fleet";

/** Changes whenever the server may have been rebuilt or restarted. */
export const incarnationOf = ({ id, flavorId }: BootedMachine["server"]) =>
  pulumi.interpolate`${id} ${flavorId}`;

/** Describes the machine to a rollout. `done` is what shows that the machine has been changed. */
export function inRollout(fleet: Fleet, machine: BootedMachine, done: pulumi.Resource[]): RolloutMachine {
  const { key, number, ssh } = machine;
  const { wanted, args, parent } = fleet;
  const { cloud, inventory, guardsPassed } = args.network.context;
  const flavorId = () => mapInput(flavorOf(wanted, number), async (name) => (await cloud.flavor(name))?.id);
  return {
    ...inventory.standingOf(wanted, number),
    name: key,
    parent,
    restarts: ({ outputs }) => differsFrom(outputs, { flavorId: flavorId() }),
    connection: ssh && fleet.reachable ? { host: ssh.host, privateKey: args.login.privateKeys } : undefined,
    ports: fleet.balancedPorts,
    timeoutSeconds: wanted.readyTimeoutSeconds,
    guards: [guardsPassed, ...fleet.sshRules],
    done,
  };
}

export const providerIdOf = ({ id }: BootedMachine["server"]) => pulumi.interpolate`openstack:///${id}`;

/** Has the guest set its disks and interfaces up. Gives the resources that are done once it has them all. */
export function equip(fleet: Fleet, machine: BootedMachine): pulumi.Resource[] {
  const { key, ssh, server, attachments, interfaces, volumes, devices } = machine;
  const attached = [...attachments, ...interfaces];
  if (!devices || !ssh) return attached;
  const inputs = {
    host: ssh.host,
    privateKey: fleet.args.login.privateKeys,
    incarnation: incarnationOf(server),
    devices,
    isReachable: fleet.reachable,
    timeoutSeconds: fleet.wanted.readyTimeoutSeconds,
  };
  const after = [...attached, ...Object.values(volumes), ...fleet.sshRules];
  return [...attached, keepDevices(key, inputs, { parent: fleet.parent, machine: server, after })];
}

/** Makes a Kubernetes node of the machine. */
export function joinCluster(
  kubernetes: KubeadmCluster,
  fleet: Fleet,
  { number, generation, ssh, server, equipped }: BootedMachine & { equipped: pulumi.Resource[] },
  rolled: RolloutMachine,
): RolloutMachine {
  if (!ssh) return rolled;
  const node = {
    key: `${firstNameOf(fleet.wanted)}-${number}`,
    isControlPlane: fleet.wanted.role === "control-plane",
    maxUnavailable: fleet.wanted.maxUnavailable,
    generation,
    labels: labelsOf(fleet.wanted.name, fleet.wanted.labels),
    taints: fleet.wanted.taints,
    providerId: () => providerIdOf(server),
    host: ssh.host,
    machineId: server.id,
    incarnation: incarnationOf(server),
    after: [server, ...equipped, ...fleet.sshRules],
  };
  return kubernetes.addNode(node, rolled);
}

/** Waits until `command` succeeds on the machine. Gives nothing if the stack can't log in to the machine. */
export function awaitReturn(
  fleet: Fleet,
  machine: BootedMachine,
  equipped: pulumi.Resource[],
  command: string,
): Readiness | undefined {
  const { key, ssh, server } = machine;
  if (!ssh || !fleet.reachable) return undefined;
  const inputs = {
    host: ssh.host,
    privateKey: fleet.args.login.privateKeys,
    incarnation: incarnationOf(server),
    command,
    timeoutSeconds: fleet.wanted.readyTimeoutSeconds,
  };
  return new Readiness(key, inputs, { parent: fleet.parent, dependsOn: [...equipped, ...fleet.sshRules] });
}
