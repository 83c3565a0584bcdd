import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import type { z } from "zod";
import type { SshHost } from "../model/ssh";
import { type InstallPlan, planInstall } from "./plan";
import { renderKubeconfig } from "./scripts/configuration";
import { API_PORT } from "../model/distributions";
import { type InstallSettings, installShape } from "./settings/install";
import { ownInstallProblems } from "./settings/rules";
import { instance, section } from "../validation/shapes";
import { asOutput, checked, onceDeclared, refuse } from "../runtime/arguments";
import { DynamicResource } from "../runtime/dynamic";
import { KubeadmPki } from "./pki";
import { ClusterLogin } from "../machines/cluster-login";
import type { ApiHosts } from "../model/cluster";

const schema = section({
  ...installShape,
  /** The same as the nodes'. */
  login: instance(ClusterLogin),
});

export type KubeadmClusterArgs = z.input<typeof schema>;

/** A machine that a backend hands over. */
export interface KubeadmNode {
  /** `<group>-<number>`. */
  key: string;
  isControlPlane: boolean;
  generation: pulumi.Input<string>;
  host: pulumi.Output<SshHost>;
  /** The id of the resource whose replacement wipes the machine. */
  machineId: pulumi.Input<string>;
  /** Changes whenever the machine may have been rebuilt or restarted. */
  incarnation: pulumi.Input<string>;
  /** What must exist before the stack can log in to it. */
  after: pulumi.Resource[];
}

/** What a backend knows once it has declared the API's balancer and names. */
export interface KubeadmSite {
  name: pulumi.Input<string>;
  api: { [Key in keyof ApiHosts]: pulumi.Input<ApiHosts[Key]> };
  podCidr?: string;
  networkMtu: pulumi.Input<number>;
}

/**
 * Kubernetes, installed with kubeadm over SSH. Pass it as `kubernetes` to whatever makes the nodes, and to
 * `openStackOutputs` or `libvirtOutputs`, which give the `kubeconfig`. Deleting it leaves the nodes as they are.
 */
export class KubeadmCluster extends pulumi.ComponentResource {
  readonly settings: InstallSettings;
  /** Every node's machine waits for this, so that it can leave the cluster before it is replaced. */
  readonly roster: pulumi.Resource;
  private readonly pki: KubeadmPki;
  private readonly access: pulumi.Inputs;
  private readonly nodes: (KubeadmNode & { join: DynamicResource })[] = [];
  private init?: pulumi.Resource;
  private site?: { plan: pulumi.Output<InstallPlan>; balancer: pulumi.Resource[] };

  constructor(
    private readonly name: string,
    args: KubeadmClusterArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const { login, ...settings } = checked(`KubeadmCluster "${name}"`, schema, args, ownInstallProblems);
    super("kube-foundation:index:KubeadmCluster", name, {}, opts);

    this.settings = settings;
    this.pki = new KubeadmPki(name, { parent: this });
    this.access = {
      clusterId: new RandomId(name, { byteLength: 8 }, { parent: this }).hex,
      controlPlanes: onceDeclared(() => this.controlPlanes().map(({ host }) => host)),
      privateKey: login.privateKeys,
      timeoutSeconds: settings.timeoutSeconds,
    };
    const { drainSeconds, discardEmptyDirs, discardUnmanagedPods, forceLeave } = settings;
    const drain = { drainSeconds, discardEmptyDirs, discardUnmanagedPods, forceLeave };
    this.roster = this.step("KubeadmRoster", name, drain, []);
    this.registerOutputs();
  }

  /** Makes the machine a node. The next control plane's machine has to wait for the resource that this gives. */
  admit(node: KubeadmNode): pulumi.Resource {
    if (this.site) refuse(`KubeadmCluster "${this.name}": make all nodes before the stack's outputs.`);
    const { key, isControlPlane, host, machineId, after } = node;
    if (isControlPlane) this.init ??= this.start(node);

    // Control planes join one at a time, as etcd takes one learner. Workers follow them side by side.
    const previous = this.controlPlanes().at(-1)?.join;
    const earlier = onceDeclared(() => {
      const last = isControlPlane ? (previous ?? this.init) : this.controlPlanes().at(-1)?.join;
      return last ? [...after, last] : after;
    });
    const member = new DynamicResource(
      "KubeadmMember",
      `${this.name}-${key}`,
      { clusterId: this.access.clusterId, host, isControlPlane, machineId },
      { parent: this, dependsOn: earlier, deletedWith: this },
    );

    const incarnation = pulumi.interpolate`${member.id} ${node.incarnation}`;
    const inputs = {
      host,
      isControlPlane,
      incarnation,
      plan: onceDeclared(() => this.served().plan),
      ca: this.pki.ca,
      pki: isControlPlane ? this.pki.files : {},
      certSans: isControlPlane ? this.planned(({ certSans }) => certSans) : [],
    };
    const join = this.step("KubeadmJoin", `${this.name}-${key}`, inputs, [member]);
    this.nodes.push({ ...node, incarnation, join });
    return join;
  }

  /**
   * Says where the API is, and what must exist before its `balancer` passes requests on.
   * `kubeconfig` is a secret, and arrives once every node is Ready.
   */
  serve({ name: clusterName, api, podCidr, networkMtu }: KubeadmSite, balancer: pulumi.Resource[]) {
    const { name, settings } = this;
    if (!this.init)
      refuse(`KubeadmCluster "${name}" has no control plane: pass it to your nodes as kubernetes.`);
    const hasWorkers = this.nodes.some(({ isControlPlane }) => !isControlPlane);
    const plan = asOutput({ clusterName, api, podCidr, hasWorkers }).apply((site) =>
      planInstall(settings, site),
    );
    // The user's kubeadm file and repository may hold tokens.
    this.site = { plan: pulumi.secret(plan), balancer };

    const nodes = {
      hosts: this.nodes.map(({ host }) => host),
      incarnations: Object.fromEntries(this.nodes.map(({ key, incarnation }) => [key, incarnation])),
    };
    let after: pulumi.Resource[] = this.nodes.map(({ join }) => join);
    if (settings.podNetwork === "bridge") {
      const inputs = { ...nodes, podCidr: plan.podCidr, mtu: networkMtu };
      after = [this.step("KubeadmBridge", name, inputs, after)];
    }
    if (settings.manifests.length > 0) {
      after = [this.step("KubeadmManifests", name, { manifests: pulumi.secret(settings.manifests) }, after)];
    }
    const hasPodNetwork = settings.podNetwork !== "later";
    const ready = this.step("KubeadmReady", name, { ...nodes, hasPodNetwork }, after);

    // Of all that, only ids stay known while a preview adds a node, and a provider needs this to be known.
    const pem = { ca: this.pki.ca, ...this.pki.issueAdmin() };
    const address = api.publicAddress ?? api.privateAddress;
    const kubeconfig = asOutput({ clusterName, address, pem, ready: ready.id }).apply(
      ({ clusterName, address, pem }) => renderKubeconfig(clusterName, `https://${address}:${API_PORT}`, pem),
    );
    return { kubeconfig: pulumi.secret(kubeconfig) };
  }

  private start({ host, after }: KubeadmNode): pulumi.Resource {
    const { version, upgradedTo = version, serviceCidr, podNetwork, imageRegistry, kubeadm } = this.settings;
    const commitments = {
      version,
      serviceCidr,
      podCidr: this.planned(({ podCidr }) => podCidr),
      endpoint: this.planned(({ endpoint }) => endpoint),
      bridge: podNetwork === "bridge",
      authorities: this.pki.ids,
      generations: onceDeclared(() =>
        Object.fromEntries(this.controlPlanes().map(({ key, generation }) => [key, generation])),
      ),
    };
    const inputs = {
      host,
      isControlPlane: true,
      plan: onceDeclared(() => this.served().plan),
      pki: this.pki.files,
      commitments,
      wishes: { version: upgradedTo, imageRegistry, kubeadm: kubeadm && pulumi.secret(kubeadm) },
    };
    const earlier = onceDeclared(() => [...after, ...this.served().balancer]);
    return this.step("KubeadmInit", this.name, inputs, earlier);
  }

  private step(
    kind: string,
    name: string,
    inputs: pulumi.Inputs,
    dependsOn: pulumi.Resource[] | Promise<pulumi.Resource[]>,
  ): DynamicResource {
    const opts = { parent: this, dependsOn, additionalSecretOutputs: ["kubeadm"] };
    return new DynamicResource(kind, name, { ...this.access, ...inputs }, opts);
  }

  private controlPlanes() {
    return this.nodes.filter(({ isControlPlane }) => isControlPlane);
  }

  /** The balancer is declared after the nodes, and their steps have to know it. */
  private planned<T>(read: (plan: InstallPlan) => T): Promise<pulumi.Output<T>> {
    return onceDeclared(() => pulumi.unsecret(this.served().plan.apply(read)));
  }

  private served() {
    return (
      this.site ??
      refuse(
        `KubeadmCluster "${this.name}": pass it to openStackOutputs or libvirtOutputs, with no await or apply before that.`,
      )
    );
  }
}
