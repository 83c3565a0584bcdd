import * as pulumi from "@pulumi/pulumi";
import { type MaxUnavailable, mostUnavailable } from "../../model/node-group";
import { refuse } from "../../runtime/arguments";
import { afterCurrentCode, PerBatch } from "../../runtime/declarations";
import { DynamicResource } from "../../runtime/dynamic";
import { type Order, orderAsDeclared, orderInLanes, overlapAsDeclared } from "./order";
import type { LeaveInputs, LeaveOutputs, ReturnInputs } from "./step-providers";
import { clusterOf, type RolloutMachine, type SurveyedMachine, surveyMachines } from "./survey";

/** An entry of `dependsOn`. */
export type Dependency = pulumi.Input<pulumi.Resource>;

/** Pulumi takes a list wherever `dependsOn` has a resource, though its types don't say so. */
const asDependency = (resources: Promise<pulumi.Resource[]>) => resources as unknown as Dependency;

/** The time that a machine gets for its boot if the stack can't log in to it, unless `readyTimeoutSeconds` is less. */
const BLIND_PAUSE_SECONDS = 120;

/** Control planes and load balancers go one after another in every run, also when they are new or reconfigured. */
export const IN_SEQUENCE = Symbol("in sequence");

interface Steps {
  leave: pulumi.Resource;
  back: pulumi.Resource;
}

interface Plan {
  surveyed: Map<RolloutMachine, SurveyedMachine>;
  atOnce: number;
  order: Order<SurveyedMachine>;
  followed: Set<SurveyedMachine>;
}

/**
 * Keeps a run from taking down too many machines at once. A machine that the run restarts or rebuilds waits for a
 * `RolloutLeave`, and that step waits for the `RolloutReturn` of the machine before it. Other machines wait for nothing.
 */
export class Rollout {
  private readonly machines: RolloutMachine[] = [];
  private readonly plans = new PerBatch(() =>
    afterCurrentCode(() => [...this.machines]).then((all) => this.plan(all)),
  );
  private readonly steps = new Map<RolloutMachine, Promise<Steps | undefined>>();

  constructor(private readonly limit: MaxUnavailable | typeof IN_SEQUENCE) {}

  /** The resources that are done once the machine that was added last is. */
  get last(): pulumi.Resource[] {
    return this.machines.at(-1)?.done ?? [];
  }

  /**
   * Lets the machine that is being built wait for a resource of the one before it. The wait is dropped if either of them
   * takes a turn, since the rollout's order may be the reverse.
   */
  unlessRolling(resource: pulumi.Resource): Dependency {
    const position = this.machines.length;
    const awaited = this.plans.current.then(({ surveyed, order }) => {
      const both = this.machines
        .slice(position - 1, position + 1)
        .flatMap((each) => surveyed.get(each) ?? []);
      return both.some((each) => order.has(each)) ? [] : [resource];
    });
    return asDependency(awaited);
  }

  /** `build` registers a machine's resources, which must depend on `after`. */
  add(build: (after: Dependency[]) => RolloutMachine): void {
    const previous = this.limit === IN_SEQUENCE ? this.last : [];
    const steps = this.plans.current.then((plan) => this.register(machine, plan, previous));
    const leave = asDependency(steps.then((made) => (made ? [made.leave] : [])));
    const machine = build([...previous, leave]);
    this.machines.push(machine);
    this.steps.set(machine, steps);
  }

  /** A percentage is of the machines that exist, as those that the run adds do not serve yet. */
  private async plan(machines: RolloutMachine[]): Promise<Plan> {
    const { limit } = this;
    const surveyed = await surveyMachines(machines);
    if (limit === IN_SEQUENCE) requireNoOverlap(surveyed);
    const atOnce = limit === IN_SEQUENCE ? 1 : mostUnavailable(limit, surveyed.length);
    const order = limit === IN_SEQUENCE ? orderAsDeclared(surveyed) : orderInLanes(surveyed, atOnce);
    return {
      surveyed: new Map(surveyed.map((each) => [each.machine, each])),
      atOnce,
      order,
      followed: new Set([...order.values()].flat()),
    };
  }

  /** A machine gets its steps with its first rollout. It keeps them, as their deletion would show as a change. */
  private async register(machine: RolloutMachine, plan: Plan, previous: pulumi.Resource[]) {
    const found = plan.surveyed.get(machine);
    if (!found || !(found.hasSteps || plan.order.has(found))) return undefined;

    const { name, parent, connection, node, timeoutSeconds, guards, done } = machine;
    const { isDue, isDown, isUnfinished, built } = found;
    const shared = {
      connection,
      clusterId: (await clusterOf(machine))?.clusterId,
      ports: (plan.order.has(found) && machine.ports) || [],
      pauseSeconds: pulumi.output(timeoutSeconds).apply((seconds) => Math.min(seconds, BLIND_PAUSE_SECONDS)),
    };
    const earlier = (plan.order.get(found) ?? []).map((each) => this.steps.get(each.machine));
    const dependsOn = Promise.all(earlier).then((all) => [
      ...guards,
      ...(node?.cluster.preparations ?? []),
      ...previous,
      ...all.flatMap((steps) => steps?.back ?? []),
    ]);
    const ofLeave = {
      ...shared,
      isDue,
      isUnfinished,
      isRebuilt: built?.rebuilt ?? false,
      atOnce: plan.atOnce,
    };
    const opts = { parent, dependsOn, outputs: ["turn", "servingPorts", "wasClusterDown"] };
    const leave: pulumi.Resource = new DynamicResource<LeaveInputs>("RolloutLeave", name, ofLeave, opts);

    const { turn, servingPorts, wasClusterDown } = leave as unknown as pulumi.Lifted<LeaveOutputs>;
    const ofReturn = {
      ...shared,
      ...{ turn, servingPorts, wasClusterDown, timeoutSeconds },
      isDue: plan.order.has(found),
      isFollowed: plan.followed.has(found),
      wasSilent: isDown && !isUnfinished,
    };
    const afterChange = { parent, dependsOn: [leave, ...done] };
    return { leave, back: new DynamicResource<ReturnInputs>("RolloutReturn", name, ofReturn, afterChange) };
  }
}

function requireNoOverlap(machines: SurveyedMachine[]): void {
  const overlap = overlapAsDeclared(machines);
  if (!overlap) return;
  const nameOf = ({ built, machine }: SurveyedMachine) => built?.name ?? machine.name;
  const down = overlap.down.map(nameOf).join(", ");
  refuse(
    `This would take ${nameOf(overlap.serving)} down while ${down} ${overlap.down.length > 1 ? "are" : "is"} ` +
      "down already. Undo the change, and first start, rebuild or remove what is down in a `pulumi up` of its own.",
  );
}
