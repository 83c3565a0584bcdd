import * as pulumi from "@pulumi/pulumi";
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
export const IN_SEQUENCE = "in sequence";

interface Steps {
  leave: pulumi.Resource;
  back: pulumi.Resource;
}

interface Plan {
  surveyed: Map<RolloutMachine, SurveyedMachine>;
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

  /** `atOnce` is the number of machines that may be down at the same time. */
  constructor(private readonly atOnce: number | typeof IN_SEQUENCE) {}

  /** The resources that are done once the machine that was added last is. */
  get last(): pulumi.Resource[] {
    return this.machines.at(-1)?.done ?? [];
  }

  /** A dependency between two of the machines that gives way to a rollout, whose order may be another. */
  unlessRolling(resource: pulumi.Resource): Dependency {
    return asDependency(this.plans.current.then(({ order }) => (order.size > 0 ? [] : [resource])));
  }

  /** `build` registers a machine's resources, which must depend on `after`. */
  add(build: (after: Dependency[]) => RolloutMachine): void {
    const previous = this.atOnce === IN_SEQUENCE ? this.last : [];
    const steps = this.plans.current.then((plan) => this.register(machine, plan, previous));
    const leave = asDependency(steps.then((made) => (made ? [made.leave] : [])));
    const machine = build([...previous, leave]);
    this.machines.push(machine);
    this.steps.set(machine, steps);
  }

  private async plan(machines: RolloutMachine[]): Promise<Plan> {
    const surveyed = await surveyMachines(machines);
    if (this.atOnce === IN_SEQUENCE) requireNoOverlap(surveyed);
    const order =
      this.atOnce === IN_SEQUENCE ? orderAsDeclared(surveyed) : orderInLanes(surveyed, this.atOnce);
    return {
      surveyed: new Map(surveyed.map((each) => [each.machine, each])),
      order,
      followed: new Set([...order.values()].flat()),
    };
  }

  /** A machine gets its steps with its first rollout. It keeps them, as their deletion would show as a change. */
  private async register(machine: RolloutMachine, plan: Plan, previous: pulumi.Resource[]) {
    const found = plan.surveyed.get(machine);
    if (!found || !(found.hasSteps || plan.order.has(found))) return undefined;

    const { name, parent, connection, node, timeoutSeconds, guards, done } = machine;
    const clusterId = (await clusterOf(machine))?.clusterId;
    const pauseSeconds = pulumi.output(timeoutSeconds).apply((limit) => Math.min(limit, BLIND_PAUSE_SECONDS));
    const shared = { connection, clusterId, pauseSeconds };
    const earlier = (plan.order.get(found) ?? []).map((each) => this.steps.get(each.machine));
    const dependsOn = Promise.all(earlier).then((all) => [
      ...guards,
      ...(node?.cluster.preparations ?? []),
      ...previous,
      ...all.flatMap((steps) => steps?.back ?? []),
    ]);
    const ofLeave = {
      ...shared,
      isDue: found.isDue,
      isRebuilt: found.built.rebuilt,
      ports: (found.isDue && machine.ports?.()) || [],
      atOnce: this.atOnce === IN_SEQUENCE ? 1 : this.atOnce,
    };
    const opts = { parent, dependsOn, outputs: ["turn", "servingPorts"] };
    const leave: pulumi.Resource = new DynamicResource<LeaveInputs>("RolloutLeave", name, ofLeave, opts);

    const { turn, servingPorts } = leave as unknown as pulumi.Lifted<LeaveOutputs>;
    const ofReturn = {
      ...shared,
      ...{ turn, servingPorts, timeoutSeconds },
      isDue: plan.order.has(found),
      isFollowed: plan.followed.has(found),
      wasSilent: found.isDown && !found.isUnfinished,
    };
    const back = new DynamicResource<ReturnInputs>("RolloutReturn", name, ofReturn, {
      parent,
      dependsOn: [leave, ...done],
    });
    return { leave, back };
  }
}

function requireNoOverlap(machines: SurveyedMachine[]): void {
  const overlap = overlapAsDeclared(machines);
  if (!overlap) return;
  const down = overlap.down.map(({ built }) => built.name).join(", ");
  refuse(
    `This would take ${overlap.serving.built.name} down while ${down} ${overlap.down.length > 1 ? "are" : "is"} ` +
      "down already. Undo the change, and first start, rebuild or remove what is down in a `pulumi up` of its own.",
  );
}
