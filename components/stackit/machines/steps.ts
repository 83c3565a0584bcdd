// The steps that log in to a machine once its server exists.
import type * as pulumi from "@pulumi/pulumi";
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import { keepDevices } from "../../machines/devices/devices";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { Readiness } from "../../machines/rollout/readiness";
import { differsFrom, type RolloutMachine } from "../../machines/rollout/survey";
import { labelsOf } from "../../model/node-labels";
import { flavorOf } from "../../runtime/flavors";
import { CONTROL_PLANE_BACK } from "../../runtime/wait";
import type { BootedMachine, Fleet } from "./fleet";

/** Describes the machine to a rollout. `done` is what shows that the machine has been changed. */
export function inRollout(
  { site, group, isReachable, guard, sshRules, balancedPorts }: Fleet,
  { key, number, ssh }: BootedMachine,
  done: pulumi.Resource[],
  guards: pulumi.Resource[],
): RolloutMachine {
  return {
    ...site.inventory.standingOf(group, number),
    name: key,
    parent: site.parent,
    restarts: ({ outputs }) => differsFrom(outputs, { machineType: flavorOf(group, number) }),
    connection: ssh && isReachable ? { host: ssh.host, privateKey: site.login.privateKeys } : undefined,
    ports: balancedPorts,
    timeoutSeconds: group.readyTimeoutSeconds,
    guards: [...site.opts.dependsOn, guard, ...guards, ...sshRules],
    done,
  };
}

/** Registers a node's steps, and describes the node to its rollout. */
export function nodeSteps(
  fleet: Fleet,
  machine: BootedMachine,
  { guards, kubernetes }: { guards: pulumi.Resource[]; kubernetes?: KubeadmCluster },
): RolloutMachine {
  const { site, group, isReachable, sshRules } = fleet;
  const { key, number, ssh, server, attachments, devices, incarnation, generation } = machine;
  const attached = [server, ...attachments, ...sshRules];
  if (!ssh) return inRollout(fleet, machine, attached, guards);

  const { parent } = site;
  const { host } = ssh;
  const access = {
    host,
    privateKey: site.login.privateKeys,
    incarnation,
    timeoutSeconds: group.readyTimeoutSeconds,
  };
  const mounted =
    devices &&
    keepDevices(key, { ...access, devices, isReachable }, { parent, machine: server, after: attached });
  const after = mounted ? [...attached, mounted] : attached;
  if (!isReachable) return inRollout(fleet, machine, after, guards);

  const isControlPlane = group.role === "control-plane";
  const back = isControlPlane
    ? [new Readiness(key, { ...access, command: CONTROL_PLANE_BACK }, { parent, dependsOn: after })]
    : after;
  const rolled = inRollout(fleet, machine, back, guards);
  const node = {
    key: `${firstNameOf(group)}-${number}`,
    labels: labelsOf(group.name, group.labels),
    ...{ isControlPlane, maxUnavailable: group.maxUnavailable, taints: group.taints },
    ...{ generation, host, machineId: server.id, incarnation, after },
  };
  return kubernetes?.addNode(node, rolled) ?? rolled;
}
