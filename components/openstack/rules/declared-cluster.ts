// The components of one cluster, put together as a stack file would describe them and held to the same rules.
import { z } from "zod";
import { balancedPortsOf } from "../../haproxy/balanced-ports";
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import type { ClusterLogin } from "../../machines/cluster-login";
import { NO_SUCH_GROUP } from "../../model/group-rules";
import { sshCidrsOf } from "../../model/ssh";
import { checked } from "../../runtime/arguments";
import { type Settings, settings } from "../../settings/settings";
import type { Problem } from "../../validation/problems";
import { openStackProblems } from "./stack-rules";
import { WITHOUT_CONTROL_PLANE } from "../../settings/rules";
import { isOutput, mapInput } from "../../validation/inputs";

/** The arguments of a `ClusterNetwork`. */
export type SharedSettings = Settings["network"] &
  Settings["openstack"] &
  Pick<Settings, "clusterName" | "distribution" | "allowedCidrs" | "sshAllowedCidrs" | "discardDisks">;

/** The sections of a stack file that the other components stand for. */
type Sections = Pick<Settings, "nodeGroups" | "api" | "allowedCidrs" | "bastion" | "ingress" | "install">;

export class DeclaredCluster {
  /** What installs Kubernetes on the nodes, once a group has named it. */
  kubernetes?: KubeadmCluster;
  /** The logins of the machines that take SSH keys, by what those machines are. */
  readonly logins = new Map<string, ClusterLogin>();
  private readonly whole: Settings;
  private isChecked = true;

  constructor(shared: SharedSettings) {
    const defaults = settings.parse({ backend: "openstack", clusterName: shared.clusterName });
    this.whole = { ...defaults, ...shared, network: shared, openstack: shared } as Settings;
  }

  get sections(): Readonly<Sections> {
    return this.whole;
  }

  balancedPortsOf(group: string): number[] {
    return balancedPortsOf(group, this.whole);
  }

  add({ nodeGroups, ...sections }: Partial<Sections>): void {
    // The API may have an allow-list of its own, which is not the one for SSH.
    if (sections.allowedCidrs && sections.allowedCidrs !== this.whole.allowedCidrs)
      this.whole.sshAllowedCidrs = sshCidrsOf(this.whole);
    Object.assign(this.whole, sections, { nodeGroups: { ...this.whole.nodeGroups, ...nodeGroups } });
    this.isChecked = false;
  }

  /** Stops the program if the components that are declared so far conflict. */
  check(): void {
    if (this.isChecked) return;
    this.checkWith({});
    this.isChecked = true;
    const { network } = this.whole;
    if (!isOutput(network.allocationPool)) return;
    mapInput(network.allocationPool, (allocationPool) =>
      this.checkWith({ network: { ...network, allocationPool } }),
    );
  }

  /** The same check, with sections whose Outputs have arrived. */
  checkWith(sections: Partial<Settings>): void {
    checked(
      `The cluster "${this.whole.clusterName}"`,
      z.custom<Settings>(),
      { ...this.whole, ...sections },
      conflicts,
    );
  }
}

/** A program may declare its control planes later or not at all, and a rule's sender after the rule. */
function conflicts(whole: Settings): Problem[] {
  const mayComeLater = ({ shownAs, path, fix }: Problem) =>
    shownAs === WITHOUT_CONTROL_PLANE || (path.at(-1) === "from" && fix.startsWith(NO_SUCH_GROUP));
  return [...openStackProblems(whole)].filter((problem) => !mayComeLater(problem));
}
