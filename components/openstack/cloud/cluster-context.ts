import * as pulumi from "@pulumi/pulumi";
import { Inventory } from "../../machines/inventory/inventory";
import { firstNameOf, type WantedGroup } from "../../machines/inventory/planned-run";
import { OutageGuard } from "../../machines/rollout/outage-guard";
import { IN_SEQUENCE, Rollout } from "../../machines/rollout/rollout";
import { asOutput } from "../../runtime/arguments";
import { afterCurrentCode, Declarations } from "../../runtime/declarations";
import { Guard, type GuardArgs, GuardBarrier } from "../../runtime/guard";
import type { Constellation } from "../constellation";
import { builtMachines } from "../machines/built";
import type { NamedRange } from "../network/firewall";
import { GroupFirewalls } from "../network/group-firewalls";
import { DeclaredCluster, type SharedSettings } from "../rules/declared-cluster";
import { Cloud } from "./cloud";

/** What the components of one OpenStack cluster share. They reach it through their `ClusterNetwork`. */
export class ClusterContext {
  readonly cloud: Cloud;
  /** The prefix of every name in the cloud. */
  readonly clusterName: pulumi.Output<string>;
  readonly tags: pulumi.Output<string[]>;
  /** Complete once the program has asked for the cluster's outputs, or has ended. */
  readonly declarations = new Declarations();
  readonly declared: DeclaredCluster;
  readonly groupFirewalls = new GroupFirewalls(this.declarations);
  /** The nodes' floating IPs. A node that has one calls public addresses from it, and not from the router's. */
  readonly nodesPublicRanges: NamedRange[] = [];
  readonly inventory: Inventory;
  /** The control planes restart one at a time, whichever groups they are in. */
  readonly controlPlaneRollout = new Rollout(IN_SEQUENCE);
  readonly controlPlaneGuard: OutageGuard;
  /** The address at which clients call the API. It depends on no server, so that user data may hold it. */
  apiAddress?: pulumi.Output<string>;
  private readonly guards: GuardBarrier;
  /** The first name of each component's group of machines. */
  private readonly fleets = new Map<string, string>();

  constructor(
    name: string,
    readonly settings: SharedSettings & { constellation?: Constellation; hasNodes: boolean },
    parent: pulumi.Resource,
  ) {
    const { clusterName, constellation, distribution, discardDisks, tags } = settings;
    this.cloud = new Cloud(parent);
    this.clusterName = constellation
      ? pulumi.interpolate`${clusterName}-${constellation.uid}`
      : asOutput(clusterName);
    this.tags = constellation
      ? asOutput({ tags, uid: constellation.uid }).apply(({ tags, uid }) => [
          ...tags,
          `constellation-uid-${uid}`,
        ])
      : asOutput(tags);
    this.declared = new DeclaredCluster(settings);

    this.inventory = new Inventory(
      `${name}-inventory`,
      {
        cluster: clusterName,
        distribution,
        discardDisks,
        projectId: () => this.cloud.projectId(),
        builtIn: (stored) => builtMachines(stored, clusterName, this.fleets),
        isRunning: async ({ boot }) => boot !== undefined && this.cloud.isRunning(boot.id),
        rebuildsAtOnce: true,
      },
      parent,
    );
    // States hold the barrier under this name.
    this.guards = new GuardBarrier(`${name}-verdict`, parent);
    const controlPlanes = { what: "control planes", allowsDeletions: true };
    const last = () => this.controlPlaneRollout.last;
    this.controlPlaneGuard = new OutageGuard(`${name}-control-plane`, controlPlanes, last, parent);
  }

  /** Exists once the guards of this component have passed, and those of every component before the next `await`. */
  get guardsPassed(): pulumi.Resource {
    return this.guards.passed;
  }

  /** Resolves once the components that are declared so far fit together, and the run would lose nothing. */
  async passed(): Promise<true> {
    await afterCurrentCode(() => this.declared.check());
    return this.inventory.passed();
  }

  /** Makes a guard that the cluster's machines and balancers wait for. */
  guard(name: string, args: GuardArgs, parent: pulumi.Resource): Guard {
    return this.waitFor(new Guard(name, args, { parent }));
  }

  /** Has the cluster's machines and balancers wait for a guard that was made elsewhere. */
  waitFor(guard: Guard): Guard {
    return this.guards.add(guard);
  }

  /** Counts the machines of the component `name` among the cluster's. */
  addFleet(name: string, group: WantedGroup): void {
    this.fleets.set(name, firstNameOf(group));
    this.inventory.add(group);
  }

  /** A name in the cloud. */
  named(suffix: string): pulumi.Output<string> {
    return this.clusterName.apply((prefix) => `${prefix}-${suffix}`);
  }

  /** Looked up only when something needs it, as a private cluster on an existing subnet does not. */
  externalNetwork() {
    return asOutput(this.settings.externalNetwork).apply((given) => this.cloud.externalNetwork(given));
  }
}
