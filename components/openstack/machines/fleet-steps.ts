// The steps that log in to a fleet's machines once their servers exist.
import * as pulumi from "@pulumi/pulumi";
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { Readiness } from "../../machines/readiness";
import { untraced } from "../../runtime/untraced";
import type { BootedMachine, Fleet } from "./fleet";

/** Changes whenever the server may have been rebuilt or restarted. */
export const incarnationOf = ({ id, flavorId }: BootedMachine["server"]) =>
  pulumi.interpolate`${id} ${flavorId}`;

/** Makes a Kubernetes node of the machine, and gives the step that joins it. */
export function joinCluster(
  kubernetes: KubeadmCluster,
  fleet: Fleet,
  machine: BootedMachine,
): pulumi.Resource[] {
  const { number, generation, ssh, server, attachments } = machine;
  if (!ssh) return [];
  const node = {
    key: `${firstNameOf(fleet.wanted)}-${number}`,
    isControlPlane: fleet.wanted.role === "control-plane",
    generation,
    host: ssh.host,
    machineId: server.id,
    incarnation: incarnationOf(server),
    after: [server, ...attachments, ...fleet.sshRules],
  };
  return [untraced(() => kubernetes.addNode(node))];
}

/** Waits until `command` succeeds on the machine. Gives nothing if the stack can't log in to the machine. */
export function awaitReturn(fleet: Fleet, machine: BootedMachine, command: string): Readiness | undefined {
  const { key, ssh, server, attachments } = machine;
  if (!ssh || !fleet.reachable) return undefined;
  const inputs = {
    host: ssh.host,
    privateKey: fleet.args.login.privateKeys,
    incarnation: incarnationOf(server),
    command,
    timeoutSeconds: fleet.wanted.readyTimeoutSeconds,
  };
  return new Readiness(key, inputs, { parent: fleet.parent, dependsOn: [...attachments, ...fleet.sshRules] });
}
