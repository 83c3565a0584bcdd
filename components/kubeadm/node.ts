import type * as pulumi from "@pulumi/pulumi";
import type { RolloutMachine } from "../machines/rollout/survey";
import type { MaxUnavailable } from "../model/node-group";
import type { SshHost } from "../model/ssh";
import { storedResources } from "../runtime/stack-state";
import { highestOf } from "./upgrade/versions";

/** A machine that a backend hands over. */
export interface KubeadmNode {
  /** `<group>-<number>`. */
  key: string;
  isControlPlane: boolean;
  /** How many nodes of the group may be down at once. */
  maxUnavailable: MaxUnavailable;
  generation: pulumi.Input<string>;
  host: pulumi.Output<SshHost>;
  /** The id of the resource whose replacement wipes the machine. */
  machineId: pulumi.Input<string>;
  /** Changes whenever the machine may have been rebuilt or restarted. */
  incarnation: pulumi.Input<string>;
  /** The resources that must exist before the stack can log in to the machine. */
  after: pulumi.Resource[];
}

export interface AddedNode extends KubeadmNode {
  machine: RolloutMachine;
  join: pulumi.Resource;
}

export function toUpgrade({ key, host, isControlPlane, maxUnavailable, machine }: AddedNode) {
  return {
    host,
    isControlPlane,
    maxUnavailable,
    group: key.replace(/-\d+$/, ""),
    ports: machine.ports?.() ?? [],
  };
}

/** What the state holds of the `KubeadmCluster` with this name. */
export async function storedCluster(name: string) {
  const own = (await storedResources()).filter(
    (each) =>
      each.parentKind === "KubeadmCluster" && (each.name === name || each.name.startsWith(`${name}-`)),
  );
  const outputsOf = (kind: string, ...names: string[]) =>
    own.filter((each) => each.kind === kind && names.includes(each.name)).map(({ outputs }) => outputs);
  const [init] = outputsOf("KubeadmInit", name);
  const reached = outputsOf("KubeadmUpgrade", name, `${name}-rest`).map((outputs) => `${outputs.reached}`);
  const members = own.filter(({ kind }) => kind === "KubeadmMember");
  return {
    /** The keys of the nodes that earlier runs have made. */
    members: new Set(members.map((member) => member.name.slice(`${name}-`.length))),
    /** Absent until the cluster has started. Release 0.1.0 has stored it with `KubeadmInit`. */
    version: init && (highestOf(reached) ?? (init.version as string | undefined)),
  };
}
