// A user's own kubeadm configuration, which is merged with the stack's.
import { parseAllDocuments } from "yaml";
import { Refusal } from "../../validation/fields";
import { isMap } from "../../validation/shapes";

export const API_VERSIONS = {
  InitConfiguration: "kubeadm.k8s.io/v1beta4",
  ClusterConfiguration: "kubeadm.k8s.io/v1beta4",
  JoinConfiguration: "kubeadm.k8s.io/v1beta4",
  KubeletConfiguration: "kubelet.config.k8s.io/v1beta1",
  KubeProxyConfiguration: "kubeproxy.config.k8s.io/v1alpha1",
};

export type ConfigurationKind = keyof typeof API_VERSIONS;
export type KubeadmFile = Partial<Record<ConfigurationKind, object>>;

const OURS = "the stack sets it";

/**
 * The fields that the user may not set because the stack relies on them, each with the reason that the refusal gives.
 */
const RESERVED: Partial<Record<ConfigurationKind, Record<string, string>>> = {
  InitConfiguration: { "nodeRegistration.name": OURS, localAPIEndpoint: OURS },
  JoinConfiguration: { "nodeRegistration.name": OURS, controlPlane: OURS, discovery: OURS },
  ClusterConfiguration: {
    kubernetesVersion: "it is install.version",
    imageRepository: "it is install.imageRegistry",
    "networking.podSubnet": "it is network.podCidr",
    "networking.serviceSubnet": "it is install.serviceCidr",
    "etcd.external": "the stack keeps etcd on the control planes",
    controlPlaneEndpoint: OURS,
    certificatesDir: OURS,
  },
};

const valueAt = (document: unknown, path: string) =>
  path.split(".").reduce((parent, key) => (isMap(parent) ? parent[key] : undefined), document);

export function readKubeadmFile(text: string): KubeadmFile | Refusal {
  const file: KubeadmFile = {};
  for (const parsed of parseAllDocuments(text, { version: "1.1" })) {
    const [error] = parsed.errors;
    if (error) {
      return new Refusal(`it is not valid YAML; see line ${error.linePos?.[0].line ?? 1} (${error.code})`);
    }
    const document: unknown = parsed.toJS();
    if (document === null) continue;
    if (!isMap(document) || !Object.hasOwn(API_VERSIONS, `${document.kind}`)) {
      return new Refusal(`give each document a kind, one of ${Object.keys(API_VERSIONS).join(", ")}`);
    }

    const kind = document.kind as ConfigurationKind;
    if (file[kind]) return new Refusal(`${kind} is there twice; keep one`);
    if ((document.apiVersion ?? API_VERSIONS[kind]) !== API_VERSIONS[kind]) {
      return new Refusal(`write ${kind} for apiVersion ${API_VERSIONS[kind]}`);
    }
    for (const [path, why] of Object.entries(RESERVED[kind] ?? {})) {
      if (valueAt(document, path) !== undefined) return new Refusal(`remove ${path} from ${kind}, as ${why}`);
    }
    file[kind] = document;
  }
  return file;
}
