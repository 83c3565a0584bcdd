// Which machines a run will take down, and which are down already.
import type * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import type { SshHost } from "../../model/ssh";
import { arrivalOf, asOutput } from "../../runtime/arguments";
import { perStack } from "../../runtime/program";
import { type Connection, LOGINS_AT_ONCE, runOverSsh } from "../../runtime/ssh";
import { storedResources } from "../../runtime/stack-state";
import { BOOTED } from "../../runtime/wait";
import type { CheckedInput } from "../../validation/inputs";
import type { MachineOutcome } from "../inventory/planned-run";
import type { Standing } from "./order";

/** The cluster that `install` makes, as far as a rollout deals with it. */
export interface RolloutCluster {
  /** What a node's steps have to wait for. */
  preparations: pulumi.Resource[];
  clusterId: pulumi.Input<string>;
  /** Whether an earlier run has made a node of the machine with this key. */
  isMember(key: string): Promise<boolean>;
  /** The names of the nodes that are Ready and not being drained. Nothing if the cluster can't be asked. */
  availableNodes(): Promise<Set<string> | undefined>;
}

export interface RolloutMachine {
  /** The name of the machine's resource, which its steps get too. */
  name: string;
  parent: pulumi.Resource;
  /** What the state holds of the machine. Nothing for a new one. */
  built: Promise<MachineOutcome | undefined>;
  /** Whether this run restarts a machine that is not rebuilt. */
  restarts(built: MachineOutcome): Promise<boolean>;
  /** Asks the backend whether the machine is switched on. */
  isRunning(built: MachineOutcome): Promise<boolean>;
  /** Absent if the stack can't log in to the machine. */
  connection?: { host: pulumi.Output<SshHost>; privateKey: pulumi.Output<string> };
  /** With the machine's `<group>-<number>`. */
  node?: { cluster: RolloutCluster; key: string };
  /** The machine's ports that load balancers send to. */
  ports?: Promise<number[]>;
  timeoutSeconds: pulumi.Input<number>;
  /** What must have passed before the machine may leave its pools. */
  guards: pulumi.Resource[];
  /** The resources that are done once the machine has been changed and has booted. */
  done: pulumi.Resource[];
}

export interface SurveyedMachine extends Standing {
  machine: RolloutMachine;
  /** Absent if a refresh has found the machine gone. */
  built?: MachineOutcome;
  /** Whether an earlier rollout has left steps for the machine in the state. */
  hasSteps: boolean;
  /** Whether an earlier run has taken the machine down, and has not seen it come back. */
  isUnfinished: boolean;
}

/** Whether a value that the machine is to get differs from the one in the state. */
export async function differsFrom(stored: MachineOutcome["outputs"] = {}, wanted: Record<string, unknown>) {
  for (const [key, input] of Object.entries(wanted)) {
    const value = await arrivalOf(input as CheckedInput<unknown>);
    if (value !== undefined && stored[key] !== undefined && value !== stored[key]) return true;
  }
  return false;
}

const storedParts = perStack(async () => {
  const stored = await storedResources();
  const steps = stored.filter(({ kind }) => kind.startsWith("Rollout"));
  return {
    names: new Set(stored.map(({ name }) => name)),
    turns: new Map(steps.map(({ kind, name, outputs }) => [`${kind} ${name}`, outputs.turn])),
  };
});

async function fromState(machine: RolloutMachine): Promise<SurveyedMachine[]> {
  const [built, { names, turns }] = await Promise.all([machine.built, storedParts()]);
  // A port or a host key outlives its machine, and so tells a machine that is gone from a new one.
  if (!built && !names.has(machine.name) && !names.has(`${machine.name}-host-key`)) return [];
  const [left, returned] = ["RolloutLeave", "RolloutReturn"].map((kind) =>
    turns.get(`${kind} ${machine.name}`),
  );
  const isUnfinished = left !== returned;
  const isDue = built?.boot !== undefined && (built.rebuilt || (await machine.restarts(built)));
  return [{ machine, built, isDue, isDown: isUnfinished, isUnfinished, hasSteps: left !== undefined }];
}

/** The machine's cluster, unless the machine has yet to become a node. */
export async function clusterOf({ node }: RolloutMachine): Promise<RolloutCluster | undefined> {
  return (await node?.cluster.isMember(node.key)) ? node?.cluster : undefined;
}

const limit = pLimit(LOGINS_AT_ONCE);

async function serves({ machine, built }: SurveyedMachine): Promise<boolean> {
  if (!built?.boot) return false;
  const connection = machine.connection && ((await arrivalOf(asOutput(machine.connection))) as Connection);
  if (!connection) return machine.isRunning(built);
  const isNode = (await (await clusterOf(machine))?.availableNodes())?.has(connection.host.name);
  return isNode ?? (await limit(runOverSsh, connection, BOOTED, { timeoutSeconds: 90 })).status === 0;
}

/** The machines that exist. No machine is asked anything unless the run takes one of them down. */
export async function surveyMachines(machines: RolloutMachine[]): Promise<SurveyedMachine[]> {
  const found = (await Promise.all(machines.map(fromState))).flat();
  if (!found.some(({ isDue }) => isDue)) return found;
  return Promise.all(found.map(async (each) => ({ ...each, isDown: each.isDown || !(await serves(each)) })));
}
