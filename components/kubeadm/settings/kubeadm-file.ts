// A user's own kubeadm configuration, which is merged with the stack's.
import { type Document, parseAllDocuments } from "yaml";
import { Refusal } from "../../validation/fields";
import { isMap } from "../../validation/shapes";
import { unknownKeyIn } from "./kubeadm-keys";

export const API_VERSIONS = {
  InitConfiguration: "kubeadm.k8s.io/v1beta4",
  ClusterConfiguration: "kubeadm.k8s.io/v1beta4",
  JoinConfiguration: "kubeadm.k8s.io/v1beta4",
  UpgradeConfiguration: "kubeadm.k8s.io/v1beta4",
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
  UpgradeConfiguration: { "apply.kubernetesVersion": "it is install.version" },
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

/** The flags of a component that the stack relies on, each with the values that are refused and the reason. */
const HARMFUL_FLAGS: Record<string, Record<string, [refused: RegExp, why: string]>> = {
  "apiServer.extraArgs": {
    "anonymous-auth": [
      /^(false|f|0)$/i,
      "joining nodes and the balancer's health check call the API anonymously",
    ],
    "enable-bootstrap-token-auth": [/^(false|f|0)$/i, "nodes join with bootstrap tokens"],
    "secure-port": [/^(?!6443$)/, "the balancer and the firewall lead to port 6443"],
    "advertise-address": [/^/, "each control plane has an address of its own"],
    "service-cluster-ip-range": [/^/, "it is install.serviceCidr"],
  },
  "etcd.local.extraArgs": {
    "data-dir": [/^/, "it is etcd.local.dataDir"],
    name: [/^/, "the stack finds each member by its node's name"],
    "listen-client-urls": [/^(?!.*(127\.0\.0\.1|0\.0\.0\.0):2379)/, "the stack asks etcd at 127.0.0.1:2379"],
  },
  "nodeRegistration.kubeletExtraArgs": {
    "hostname-override": [/^/, "each Node has the name of its machine"],
  },
};

function harmfulFlagIn(document: unknown): string | undefined {
  for (const [path, harmful] of Object.entries(HARMFUL_FLAGS)) {
    for (const { name, value } of [valueAt(document, path)].flat().filter(isMap)) {
      const [refused, why] = new Map(Object.entries(harmful)).get(`${name}`) ?? [];
      if (refused?.test(`${value}`)) return `remove ${name} from ${path}, as ${why}`;
    }
  }
  return undefined;
}

/** Anything but a list in one of these would displace the stack's own entries. */
const JOINED_LISTS = [
  "nodeRegistration.taints",
  "nodeRegistration.kubeletExtraArgs",
  "apiServer.certSANs",
  "bootstrapTokens",
];

function wrongListIn(kind: string, document: unknown): string | undefined {
  const path = JOINED_LISTS.find((each) => !Array.isArray(valueAt(document, each) ?? []));
  return path && `write ${path} of ${kind} as a list`;
}

/** Before v1beta4, kubeadm took flags as a map. It takes no value that is not text, and no name with dashes before it. */
function asFlags(key: unknown, given: unknown): unknown {
  if (key !== "extraArgs" && key !== "kubeletExtraArgs") return given;
  const flags = isMap(given) ? Object.entries(given).map(([name, value]) => ({ name, value })) : given;
  if (!Array.isArray(flags) || !flags.every(isMap)) return flags;
  return flags.map((flag) => ({
    ...flag,
    name: `${flag.name}`.replace(/^--/, ""),
    value: `${flag.value ?? ""}`,
  }));
}

function contentOf(parsed: Document): unknown {
  try {
    return parsed.toJS({ reviver: asFlags });
  } catch {
    return new Refusal("an alias has no anchor; put a value that starts with * in quotes");
  }
}

/** One value of a file that has passed the check, by its dotted path. */
export function settingIn(text: string | undefined, kind: ConfigurationKind, path: string): unknown {
  const file = readKubeadmFile(text ?? "");
  return file instanceof Refusal ? undefined : valueAt(file[kind], path);
}

/** Whether the first control plane is spared this preflight check. */
export function skipsPreflightCheck(text: string, check: string): boolean {
  const skipped = [
    settingIn(text, "InitConfiguration", "nodeRegistration.ignorePreflightErrors") ?? [],
  ].flat();
  return skipped.some((each) => ["all", check.toLowerCase()].includes(`${each}`.toLowerCase()));
}

export function readKubeadmFile(text: string): KubeadmFile | Refusal {
  const file: KubeadmFile = {};
  for (const parsed of parseAllDocuments(text, { version: "1.1" })) {
    const [error] = parsed.errors;
    if (error) {
      return new Refusal(`it is not valid YAML; see line ${error.linePos?.[0].line ?? 1} (${error.code})`);
    }
    const document = contentOf(parsed);
    if (document instanceof Refusal) return document;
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
    const why = unknownKeyIn(kind, document) ?? wrongListIn(kind, document) ?? harmfulFlagIn(document);
    if (why) return new Refusal(why);
    file[kind] = document;
  }
  return file;
}
