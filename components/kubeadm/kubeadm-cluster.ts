import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { type InstallPlan, planInstall, PLANNED } from "./plan";
import { renderKubeconfig } from "./scripts/configuration";
import { API_PORT } from "../model/distributions";
import { DEFAULT_POD_CIDR, type InstallSettings, installShape } from "./settings/install";
import { ownInstallProblems } from "./settings/rules";
import { holdsOutput, instance, pick, section } from "../validation/shapes";
import { asOutput, refuse } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { DynamicResource } from "../runtime/dynamic";
import { KubeadmPki } from "./pki";
import { ClusterLogin } from "../machines/cluster-login";
import type { ApiHosts } from "../model/cluster";
import { Declarations } from "../runtime/declarations";
import type { BridgeInputs } from "./steps/bridge-provider";
import type { CloudConfigInputs } from "./steps/cloud-config-provider";
import type { CloudAccess } from "../model/cloud-config";
import type { TimersInputs } from "./steps/timers-provider";
import type { RolloutMachine } from "../machines/rollout/survey";
import type { AddedNode, KubeadmNode } from "./node";
import { StepRegistry } from "./steps/registry";
import { Upkeep } from "./upkeep";
import type { InitInputs } from "./steps/init-provider";
import type { JoinInputs } from "./steps/join-provider";
import type { ManifestsInputs } from "./steps/manifests-provider";
import type { MemberInputs } from "./steps/member-provider";
import type { ReadyInputs } from "./steps/ready-provider";
import { describedBy } from "../validation/described";
import type { InstallArgs } from "./settings/args";
import type { Problem } from "../validation/problems";

/** The arguments of `KubeadmCluster`. No change here replaces a machine. */
export interface KubeadmClusterArgs extends InstallArgs {
  /** The key with which the stack logs in to the nodes. Pass the same login as to the nodes. */
  login: ClusterLogin;
}

const schema = describedBy<KubeadmClusterArgs>()(
  section({
    ...installShape,
    login: instance(ClusterLogin),
  }),
);

/**
 * What a backend knows once it has declared the API's balancer and names.
 * @internal
 */
export interface KubeadmSite {
  name: pulumi.Input<string>;
  api: { [Key in keyof ApiHosts]: pulumi.Input<ApiHosts[Key]> };
  /** False if clients call the first control plane itself. Default: true. */
  hasBalancer?: boolean;
  podCidr?: string;
  networkMtu: pulumi.Input<number>;
  /** Present with `cloudProvider`. It is a secret. */
  cloud?: pulumi.Output<CloudAccess>;
}

/**
 * Kubernetes, installed with kubeadm over SSH. Pass it as `kubernetes` to the node groups or to the `LibvirtCluster`.
 * The cluster's outputs then have a `kubeconfig`. Deleting this component leaves the nodes as they are.
 */
export class KubeadmCluster extends pulumi.ComponentResource {
  /** @internal */
  readonly settings: InstallSettings;
  /** @internal */
  readonly login: ClusterLogin;
  /**
   * Every node's machine waits for these steps, so that the node can leave the cluster before the machine is replaced.
   * @internal
   */
  readonly preparations: pulumi.Resource[];
  private readonly pki: KubeadmPki;
  private readonly steps: StepRegistry;
  private readonly upkeep: Upkeep;
  private readonly nodes: AddedNode[] = [];
  private readonly controlPlanes: AddedNode[] = [];
  private readonly declarations = new Declarations();
  private init?: pulumi.Resource;
  private site?: Omit<KubeadmSite, "name" | "api"> & {
    plan: pulumi.Output<InstallPlan>;
    balancer: pulumi.Resource[];
  };

  constructor(
    private readonly name: string,
    args: KubeadmClusterArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const { login, ...settings } = checkedArguments(
      `KubeadmCluster "${name}"`,
      schema,
      args,
      ownInstallProblems,
    );
    super("kube-foundation:index:KubeadmCluster", name, {}, opts);

    this.settings = settings;
    this.login = login;
    this.pki = new KubeadmPki(name, { parent: this });
    this.steps = new StepRegistry(this, {
      clusterId: new RandomId(name, { byteLength: 8 }, { parent: this }).hex,
      controlPlanes: this.declarations.whenComplete(() => this.controlPlanes.map(({ host }) => host)),
      privateKey: login.privateKeys,
      timeoutSeconds: settings.timeoutSeconds,
    });
    this.upkeep = new Upkeep(name, {
      settings,
      steps: this.steps,
      nodes: this.declarations.whenComplete(() => this.nodes),
      hasBalancer: this.declarations.whenComplete(() => this.site?.hasBalancer ?? true),
      podNetwork: () =>
        this.fromSite(({ podCidr = DEFAULT_POD_CIDR, networkMtu: mtu }) => ({ podCidr, mtu })),
    });
    this.preparations = this.upkeep.preparations;
    this.registerOutputs();
  }

  /**
   * What is wrong with giving this to a whole cluster as `kubernetes`. `found` are the problems of that cluster's
   * settings, among which this component's are `install`.
   * @internal
   */
  problemsBeside(login: ClusterLogin, found: Iterable<Problem>): Problem[] {
    if (login !== this.login) {
      const fix = "it has another ClusterLogin, whose key the nodes would not take; give both the same";
      return [{ path: ["kubernetes"], shownAs: "given", fix }];
    }
    return [...found].map(({ path, ...problem }) => ({
      ...problem,
      path: path[0] === "install" ? ["kubernetes", "settings", ...path.slice(1)] : path,
    }));
  }

  /**
   * Makes the machine a node, and gives its description for a rollout with the node's steps added.
   * @internal
   */
  addNode(node: KubeadmNode, machine: RolloutMachine): RolloutMachine {
    if (this.site || this.declarations.isComplete) {
      refuse(
        `KubeadmCluster "${this.name}" is complete, and can't take the node ${node.key}. Give each cluster a ` +
          "KubeadmCluster of its own, and declare all its nodes before you ask for the cluster's outputs.",
      );
    }
    const { key, isControlPlane, host, machineId, after } = node;
    if (isControlPlane) this.init ??= this.start(node);

    // Control planes join one at a time, as etcd admits only one learner. Workers then join in parallel.
    const previous = this.controlPlanes.at(-1)?.join;
    const earlier = this.declarations.whenComplete(() => {
      const last = isControlPlane ? (previous ?? this.init) : this.controlPlanes.at(-1)?.join;
      return last ? [...after, last] : after;
    });
    const member = new DynamicResource<MemberInputs>(
      "KubeadmMember",
      `${this.name}-${key}`,
      { clusterId: this.upkeep.clusterId, host, isControlPlane, machineId },
      { parent: this, dependsOn: earlier, deletedWith: this },
    );

    const incarnation = pulumi.interpolate`${member.id} ${node.incarnation}`;
    const inputs = {
      host,
      isControlPlane,
      incarnation,
      labels: node.labels,
      ...this.registrationOf(node),
      plan: this.fromSite(({ plan }) => plan),
      reachedVersion: this.upkeep.reachedVersion,
      ca: this.pki.ca,
      pki: isControlPlane ? this.pki.files : {},
      certSans: isControlPlane ? this.planned(({ certSans }) => certSans) : [],
      takesWorkloads: this.declarations.whenComplete(
        () => (isControlPlane && !this.hasWorkers()) || undefined,
      ),
    };
    const join = this.steps.add<JoinInputs>("KubeadmJoin", `${this.name}-${key}`, inputs, [member]);
    const added = { ...node, incarnation, machine, join };
    this.nodes.push(added);
    if (isControlPlane) this.controlPlanes.push(added);
    return { ...machine, node: { cluster: this.upkeep, key }, done: [...machine.done, join] };
  }

  /**
   * Completes the cluster: says where the API is, and what must exist before its `balancer` passes requests on.
   * `check` holds arguments that were Outputs to the rules of the whole cluster, once they have arrived.
   * Gives the kubeconfig, which is a secret and arrives once every node is Ready.
   * @internal
   */
  serve(site: KubeadmSite, balancer: pulumi.Resource[], check: (settings: InstallSettings) => void) {
    const { name, settings } = this;
    const { name: clusterName, api, hasBalancer, podCidr, networkMtu, cloud } = site;
    if (!this.init)
      refuse(`KubeadmCluster "${name}" has no control plane: pass it to your nodes as kubernetes.`);
    const hasWorkers = this.hasWorkers();
    const planned = pick(settings, PLANNED);
    const plan = asOutput({ planned, site: { clusterName, api, podCidr, hasWorkers } }).apply((arrived) => {
      if (holdsOutput(planned)) check({ ...settings, ...arrived.planned });
      return planInstall(arrived.planned, arrived.site);
    });
    // The user's kubeadm file and repository may hold tokens.
    this.site = { hasBalancer, podCidr, networkMtu, cloud, plan: pulumi.secret(plan), balancer };
    this.declarations.finish();

    const nodes = {
      hosts: this.nodes.map(({ host }) => host),
      incarnations: Object.fromEntries(this.nodes.map(({ key, incarnation }) => [key, incarnation])),
    };
    let after: pulumi.Resource[] = this.nodes.map(({ join }) => join);
    if (settings.podNetwork === "bridge") {
      const inputs = { ...nodes, podCidr: plan.podCidr, mtu: networkMtu };
      after = [this.steps.add<BridgeInputs>("KubeadmBridge", name, inputs, after)];
    }
    // A rollout waits for the cloud controller, so the controller's Secret must not wait for the nodes.
    const first = [this.init, ...this.preparations];
    if (cloud) after.push(this.steps.add<CloudConfigInputs>("KubeadmCloudConfig", name, { cloud }, first));
    if (settings.manifests.length > 0) {
      const inputs = { manifests: pulumi.secret(settings.manifests) };
      after = [this.steps.add<ManifestsInputs>("KubeadmManifests", name, inputs, after)];
    }
    const { certificatePolicy, hasPodNetwork } = this.upkeep;
    const url = pulumi.interpolate`https://${api.publicAddress ?? api.privateAddress}:${API_PORT}`;
    const forClients = { clusterName, url, ca: this.pki.ca };
    const inputs = { ...nodes, hasPodNetwork, certificatePolicy, api: forClients };
    const ready = this.steps.add<ReadyInputs>("KubeadmReady", name, inputs, after);
    this.upkeep.finishUpgrade(ready);
    const timers = {
      certificatePolicy,
      version: settings.version,
      backups: asOutput(settings.backups),
      incarnations: this.controlPlanes.map(({ incarnation }) => incarnation),
    };
    this.steps.add<TimersInputs>(
      "KubeadmTimers",
      name,
      timers,
      this.controlPlanes.map(({ join }) => join),
    );

    // A Kubernetes provider needs its kubeconfig in a preview too. While a preview adds a node, the outputs of
    // `ready` are unknown, but its id is not.
    const kubeconfig = asOutput({ forClients, login: this.pki.issueAdmin(), ready: ready.id }).apply(
      ({ forClients, login }) => renderKubeconfig(forClients, "admin", login),
    );
    return pulumi.secret(kubeconfig);
  }

  /** What a node's kubelet registers with. */
  private registrationOf({ taints, providerId }: KubeadmNode) {
    return { taints, providerId: providerId && this.fromSite(({ cloud }) => cloud && providerId()) };
  }

  private start(node: KubeadmNode): pulumi.Resource {
    const { host, after } = node;
    const { serviceCidr, podNetwork, imageRegistry, kubeadm } = this.settings;
    const immutable = {
      serviceCidr,
      podCidr: this.planned(({ podCidr }) => podCidr),
      endpoint: this.planned(({ endpoint }) => endpoint),
      bridge: podNetwork === "bridge",
      authorities: this.pki.ids,
      generations: this.declarations.whenComplete(() =>
        Object.fromEntries(this.controlPlanes.map(({ key, generation }) => [key, generation])),
      ),
    };
    const inputs = {
      host,
      isControlPlane: true,
      ...this.registrationOf(node),
      plan: this.fromSite(({ plan }) => plan),
      pki: this.pki.files,
      commitments: immutable,
      wishes: { imageRegistry, kubeadm: kubeadm && pulumi.secret(kubeadm) },
    };
    const earlier = this.fromSite(({ balancer }) => [...after, ...balancer]);
    return this.steps.add<InitInputs>("KubeadmInit", this.name, inputs, earlier);
  }

  private hasWorkers(): boolean {
    return this.nodes.length > this.controlPlanes.length;
  }

  /** Reads a part of the plan that holds no secret, and returns it as a plain Output. */
  private planned<T>(read: (plan: InstallPlan) => T): Promise<pulumi.Output<T>> {
    return this.fromSite(({ plan }) => pulumi.unsecret(plan.apply(read)));
  }

  /** The API's balancer is declared after the nodes, and the nodes' steps have to know its address. */
  private fromSite<T>(read: (site: NonNullable<KubeadmCluster["site"]>) => T): Promise<T> {
    const missing =
      `KubeadmCluster "${this.name}" was not told where the API is. Call openStackOutputs after the cluster's last ` +
      "component, and do not await a node's server before that call.";
    return this.declarations.whenComplete(() => read(this.site ?? refuse(missing)));
  }
}
