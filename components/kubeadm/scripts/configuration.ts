// The files that kubeadm and kubectl read.
import { createHash, X509Certificate } from "node:crypto";
import { toYaml } from "../../model/yaml";
import type { InstallPlan, NodePlan } from "../plan";
import { Refusal } from "../../validation/fields";
import {
  API_VERSIONS,
  type ConfigurationKind,
  type KubeadmFile,
  readKubeadmFile,
  settingIn,
} from "../settings/kubeadm-file";
import { SettingsError } from "../../validation/problems";
import { cloudKubeletFlags } from "../../model/cloud-config";
import { CONTROL_PLANE_TAINT, parseTaint, taintId } from "../../model/node-labels";
import { type NodeKind, ownTaints } from "./workloads";
import { merge } from "../../model/merge";

/**
 * Merges the user's `install.kubeadm` over `documents`. An undefined document is written only if the user gives that
 * kind.
 */
function withUsersOwn({ kubeadm = "" }: Pick<InstallPlan, "kubeadm">, documents: KubeadmFile): string {
  const own = readKubeadmFile(kubeadm);
  if (own instanceof Refusal) throw new SettingsError("install.kubeadm", [{ path: [], message: own.fix }]);
  return (Object.keys(documents) as ConfigurationKind[])
    .filter((kind) => documents[kind] ?? own[kind])
    .map((kind) => merge({ apiVersion: API_VERSIONS[kind], kind, ...documents[kind] }, own[kind]))
    .map((document) => toYaml(document as object))
    .join("---\n");
}

/** The taints that a node registers with, beside those of `install.kubeadm`. So no pod gets there before its taints. */
function taintsOf(plan: InstallPlan, { isControlPlane, taints = [] }: NodePlan, kind: NodeKind) {
  const own = ownTaints(plan, kind);
  const ownIds = own?.map(taintId) ?? [];
  // kubeadm gives a control plane its taint only if there is no list of taints. An empty list means that it gets none.
  const isDisplaced = isControlPlane && plan.hasWorkers && (own ?? taints).length > 0;
  const lacksRole = isDisplaced && !own?.some(({ key }) => key === parseTaint(CONTROL_PLANE_TAINT).key);
  const all = [...new Set([...(lacksRole ? [CONTROL_PLANE_TAINT] : []), ...taints])].map(parseTaint);
  return plan.hasWorkers && all.length === 0
    ? undefined
    : all.filter((taint) => !ownIds.includes(taintId(taint)));
}

function registration(plan: InstallPlan, node: NodePlan, kind: NodeKind) {
  const flags = [["node-ip", node.address], ...cloudKubeletFlags(node.providerId)];
  const kubeletExtraArgs = flags.map(([name, value]) => ({ name, value }));
  return { name: node.name, kubeletExtraArgs, taints: taintsOf(plan, node, kind) };
}

interface InitOptions {
  /** For issuing a control plane's certificate anew. */
  certificatesDir?: string;
  skipPhases?: string[];
}

/** For `kubeadm init`. */
export function renderInit(
  plan: InstallPlan,
  node: NodePlan,
  { certificatesDir, skipPhases }: InitOptions = {},
): string {
  return withUsersOwn(plan, {
    InitConfiguration: {
      // `kubeadm init` always makes a bootstrap token. Each join makes its own, so this one expires at once.
      bootstrapTokens: [{ ttl: "1s" }],
      localAPIEndpoint: { advertiseAddress: node.address },
      nodeRegistration: registration(plan, node, "InitConfiguration"),
      skipPhases,
    },
    ClusterConfiguration: {
      clusterName: plan.clusterName,
      kubernetesVersion: `v${plan.version}`,
      imageRepository: plan.imageRegistry,
      controlPlaneEndpoint: plan.endpoint,
      apiServer: { certSANs: plan.certSans },
      networking: { podSubnet: plan.podCidr, serviceSubnet: plan.serviceCidr },
      certificatesDir,
    },
    KubeletConfiguration: undefined,
    KubeProxyConfiguration: undefined,
  });
}

/** For `kubeadm init` on restored data, which has the cluster's configuration and add-ons as people have left them. */
export const renderInitOnData = (plan: InstallPlan, node: NodePlan) =>
  renderInit(plan, node, { skipPhases: ["upload-config", "bootstrap-token", "addon", "show-join-command"] });

/** For `kubeadm join`. The node trusts only an API whose certificate comes from `ca`. */
export function renderJoin(plan: InstallPlan, node: NodePlan, ca: string, token: string): string {
  const publicKey = new X509Certificate(ca).publicKey.export({ type: "spki", format: "der" });
  const caCertHashes = [`sha256:${createHash("sha256").update(publicKey).digest("hex")}`];
  return withUsersOwn(plan, {
    JoinConfiguration: {
      discovery: { bootstrapToken: { apiServerEndpoint: plan.endpoint, token, caCertHashes } },
      controlPlane: node.isControlPlane
        ? { localAPIEndpoint: { advertiseAddress: node.address } }
        : undefined,
      nodeRegistration: registration(plan, node, "JoinConfiguration"),
    },
  });
}

/** kubeadm's checks of CoreDNS fail in a cluster that was started without it. */
function checksOfAbsentCoreDns(kubeadm: string | undefined): string[] {
  const skipped = [settingIn(kubeadm, "InitConfiguration", "skipPhases")].flat();
  const isAbsent =
    skipped.includes("addon") ||
    skipped.includes("addon/coredns") ||
    settingIn(kubeadm, "ClusterConfiguration", "dns.disabled") === true;
  return isAbsent ? ["CoreDNSUnsupportedPlugins", "CoreDNSMigration"] : [];
}

/**
 * For `kubeadm upgrade`. That command writes the static pods anew, and would drop the patches that the node was set up
 * with unless it is given them again.
 */
export function renderUpgrade(plan: Pick<InstallPlan, "version" | "kubeadm">): string {
  const repeated = (...kinds: ConfigurationKind[]) => {
    const read = (path: string) => kinds.map((kind) => settingIn(plan.kubeadm, kind, path)).find(Boolean);
    return {
      patches: read("patches"),
      imagePullPolicy: read("nodeRegistration.imagePullPolicy"),
      ignorePreflightErrors: [
        read("nodeRegistration.ignorePreflightErrors") ?? [],
        checksOfAbsentCoreDns(plan.kubeadm),
        // The stack has checked this itself. Since then it has restarted an API server, whose kubelet may have missed a report.
        "ControlPlaneNodesReady",
      ].flat(),
    };
  };
  return withUsersOwn(plan, {
    UpgradeConfiguration: {
      apply: { kubernetesVersion: `v${plan.version}`, ...repeated("InitConfiguration", "JoinConfiguration") },
      node: repeated("JoinConfiguration"),
    },
  });
}

/** What a client needs in order to call the cluster. */
export interface ApiAccess {
  clusterName: string;
  url: string;
  /** The cluster's CA certificate. */
  ca: string;
}

export function renderKubeconfig(
  { clusterName: name, url, ca }: ApiAccess,
  person: string,
  login: { token: string } | { certificate: string; key: string },
): string {
  const user = `${name}-${person}`;
  const credentials =
    "token" in login
      ? login
      : { "client-certificate-data": btoa(login.certificate), "client-key-data": btoa(login.key) };
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: url, "certificate-authority-data": btoa(ca) } }],
    users: [{ name: user, user: credentials }],
    contexts: [{ name, context: { cluster: name, user } }],
    "current-context": name,
  });
}
