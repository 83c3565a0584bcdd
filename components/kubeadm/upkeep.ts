import * as pulumi from "@pulumi/pulumi";
import type { RolloutCluster } from "../machines/rollout/survey";
import { arrivalOf, asOutput } from "../runtime/arguments";
import type { DynamicArgs } from "../runtime/dynamic";
import { storedResources } from "../runtime/stack-state";
import { pick } from "../validation/shapes";
import type { ClusterAccess } from "./access/cluster-api";
import { type CertificatePolicy, certificatePolicy } from "./certificates/scripts";
import { availableNodes } from "./leaving/readmission";
import type { AddedNode } from "./node";
import { repositoryFor } from "./plan";
import type { InstallSettings } from "./settings/install";
import type { BridgeSettings } from "./steps/bridge-provider";
import type { CertificatesInputs } from "./steps/certificates-provider";
import type { StepRegistry } from "./steps/registry";
import type { RosterInputs } from "./steps/roster-provider";
import type { UpgradeInputs } from "./steps/upgrade-provider";
import { highestOf } from "./upgrade/versions";

interface UpkeepArgs {
  settings: InstallSettings;
  steps: StepRegistry;
  /** All nodes, once the cluster is complete. */
  nodes: Promise<AddedNode[]>;
  hasBalancer: Promise<boolean>;
  podNetwork: () => Promise<DynamicArgs<Omit<BridgeSettings, "hosts">>>;
}

function toUpgrade({ key, host, isControlPlane, maxUnavailable, machine }: AddedNode) {
  return {
    host,
    isControlPlane,
    maxUnavailable,
    group: key.replace(/-\d+$/, ""),
    ports: machine.ports ?? [],
  };
}

/** What the state holds of the `KubeadmCluster` with this name. */
async function storedCluster(name: string) {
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

/** The steps that look after the nodes of earlier runs, before this run changes any machine. */
export class Upkeep implements RolloutCluster {
  readonly preparations: pulumi.Resource[];
  readonly clusterId: pulumi.Input<string>;
  readonly hasPodNetwork: boolean;
  readonly certificatePolicy: pulumi.Output<CertificatePolicy>;
  /** The version that every node has once the first try at an upgrade is over. */
  readonly reachedVersion: pulumi.Output<string>;
  private readonly stored: ReturnType<typeof storedCluster>;
  private available?: Promise<Set<string> | undefined>;

  constructor(
    private readonly name: string,
    private readonly args: UpkeepArgs,
  ) {
    const { settings, steps, nodes, podNetwork } = args;
    this.clusterId = steps.access.clusterId as pulumi.Input<string>;
    this.hasPodNetwork = settings.podNetwork !== "later";
    this.certificatePolicy = asOutput(settings.kubeadm).apply(certificatePolicy);
    this.stored = storedCluster(name);
    const members = Promise.all([nodes, this.stored]).then(([all, stored]) =>
      all.filter(({ key }) => stored.members.has(key)),
    );
    const hosts = members.then((all) => all.map(({ host }) => host));

    // Without members nothing needs the bridge's settings, and so no new machine waits for the network's MTU.
    const bridge = hosts.then(async (hosts) =>
      settings.podNetwork === "bridge" && hosts.length > 0 ? { hosts, ...(await podNetwork()) } : undefined,
    );
    const roster = steps.add<RosterInputs>("KubeadmRoster", name, { ...this.shared(), bridge }, []);
    const renewal = { certificatePolicy: this.certificatePolicy, members: hosts };
    const certificates = steps.add<CertificatesInputs>("KubeadmCertificates", name, renewal, [roster]);
    const upgrade = this.beginUpgrade(members, certificates);
    this.reachedVersion = (upgrade as unknown as { reached: pulumi.Output<string> }).reached;
    this.preparations = [roster, certificates, upgrade];
  }

  async isMember(key: string): Promise<boolean> {
    return (await this.stored).members.has(key);
  }

  availableNodes(): Promise<Set<string> | undefined> {
    return (this.available ??= arrivalOf(asOutput(this.args.steps.access)).then(
      (access) => access && availableNodes(access as ClusterAccess, this.hasPodNetwork),
    ));
  }

  /** Registers the second try at an upgrade. */
  finishUpgrade(ready: pulumi.Resource): void {
    const nodes = this.args.nodes.then((all) => all.map(toUpgrade));
    this.upgrade(`${this.name}-rest`, { from: this.reachedVersion, nodes, isSecondTry: true }, [ready]);
  }

  /** A worker that this run rebuilds is left out, as it joins at the new version. */
  private beginUpgrade(members: Promise<AddedNode[]>, certificates: pulumi.Resource): pulumi.Resource {
    const nodes = members.then(async (all) => {
      const built = await Promise.all(all.map(({ machine }) => machine.built));
      return all.filter(({ isControlPlane }, i) => isControlPlane || !built[i]?.rebuilt).map(toUpgrade);
    });
    const from = this.stored.then(({ version }) => version ?? this.args.settings.version) as Promise<string>;
    const after = members.then((all) => [
      certificates,
      ...new Set(all.flatMap(({ machine }) => machine.guards)),
    ]);
    return this.upgrade(this.name, { from, nodes, isSecondTry: false }, after);
  }

  private upgrade(
    name: string,
    own: DynamicArgs<Pick<UpgradeInputs, "from" | "nodes" | "isSecondTry">>,
    after: pulumi.Resource[] | Promise<pulumi.Resource[]>,
  ): pulumi.Resource {
    const { version, kubeadm, repository } = this.args.settings;
    const ofVersion = asOutput({ version, repository }).apply((known) =>
      repositoryFor(known.version, known.repository),
    );
    const secrets = { kubeadm: kubeadm && pulumi.secret(kubeadm), repository: pulumi.secret(ofVersion) };
    const inputs = { ...own, ...this.shared(), ...secrets, version, hasBalancer: this.args.hasBalancer };
    return this.args.steps.add<UpgradeInputs>("KubeadmUpgrade", name, inputs, after, ["reached"]);
  }

  /** What it takes to drain a node, and to tell when it is back. */
  private shared() {
    const drain = pick(this.args.settings, [
      "drainSeconds",
      "discardEmptyDirs",
      "discardUnmanagedPods",
      "forceLeave",
    ]);
    return { ...drain, hasPodNetwork: this.hasPodNetwork };
  }
}
