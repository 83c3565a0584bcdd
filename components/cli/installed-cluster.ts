// What the state holds of a cluster that `install` has made, for the commands that log in to it.
import type { StoredNode } from "../kubeadm/backups/restore";
import type { JoinInputs } from "../kubeadm/steps/join-provider";
import type { RosterInputs } from "../kubeadm/steps/roster-provider";
import type { Resource, Stack } from "../review/stack";
import { StateError } from "./state";

export class InstalledCluster {
  private readonly roster: Resource;

  /** `name` is that of a `KubeadmCluster`, and is needed only in a program that has several. */
  constructor(
    private readonly stack: Stack,
    name?: string,
  ) {
    const all = stack.all("KubeadmRoster");
    const [roster, another] = all.filter((each) => each.name === (name ?? each.name));
    if (all.length === 0) throw new StateError("The stack has no cluster that `install` has made.");
    if (!roster || another)
      throw new StateError(
        `Name one of the stack's clusters with --cluster: ${all.map((each) => each.name).join(", ")}.`,
      );
    this.roster = roster;
  }

  /** The roster is the first step that a run brings up to date, so it has today's control planes and key. */
  get access(): RosterInputs {
    return this.roster.inputs as unknown as RosterInputs;
  }

  /** The stored inputs of the cluster's one step of this kind, with today's access. */
  step<Inputs>(kind: string): Inputs {
    const step = this.stack.sibling(this.roster, this.roster.name, kind);
    if (!step) throw new StateError("No `pulumi up` with this release has finished yet. Run one first.");
    return { ...step.inputs, ...this.access } as Inputs;
  }

  /** Absent without `install.manifests`. */
  get manifestsUrn(): string | undefined {
    return this.stack.sibling(this.roster, this.roster.name, "KubeadmManifests")?.urn;
  }

  nodes(): StoredNode[] {
    const ids = new Set<unknown>(this.stack.resources.map(({ id }) => id));
    const joins = this.stack.all("KubeadmJoin").filter(({ parent }) => parent === this.roster.parent);
    return joins.map((join) => {
      const member = this.stack.sibling(join, join.name, "KubeadmMember");
      const isLost = !ids.has(member?.outputs.machineId);
      return {
        ...(join.inputs as unknown as JoinInputs),
        ...this.access,
        lostMemberId: isLost ? member?.id : undefined,
      };
    });
  }
}
