// What `install` may say.
import type { z } from "zod";
import { prefixLength } from "../../model/cidr";
import { cidr } from "../../validation/addresses";
import { choice, field, flag, integer, label, Refusal } from "../../validation/fields";
import { readKubeadmFile } from "./kubeadm-file";
import { input } from "../../validation/inputs";
import { signingKey } from "../../machines/settings";
import { list, secretSection, set } from "../../validation/shapes";

export const DEFAULT_POD_CIDR = "10.244.0.0/16";

/** The first whose kubeadm reads `v1beta4`. */
const OLDEST_MINOR = 31;

const version = field("write a version of Kubernetes with all three numbers, such as 1.34.3", (text) => {
  const [, bare, minor] = /^v?(1\.([1-9]\d*)\.(?:0|[1-9]\d*))$/i.exec(text) ?? [];
  return Number(minor) < OLDEST_MINOR ? new Refusal(`write 1.${OLDEST_MINOR}.0 or later`) : bare;
});

const serviceCidr = cidr.refine(
  (range) => prefixLength(range) >= 12 && prefixLength(range) <= 27,
  "write a range from /12 to /27, such as 10.96.0.0/12",
);

const imageRegistry = field(
  "write a registry's host and path without https://, such as mirror.example.org/kubernetes",
  (text) => (/^\w[\w.-]*(:\d+)?(\/[\w.-]+)*\/?$/.test(text) ? text.replace(/\/$/, "") : undefined),
);

/** Never shown, as it may hold the login that it is refused for. */
const repositoryUrl = field(
  "write a URL that starts with https://, without spaces or a login",
  (text) => (isUrl(text) && !text.includes("@") ? text : undefined),
  { secret: true },
);

export const isUrl = (text: string) => /^https?:\/\/[!-~]+$/.test(text);

/** Never shown, as it may hold a Secret. */
const manifest = field(
  "write a URL that starts with https://, or the manifest itself as one block of text",
  (text) => (isUrl(text) || /\bapiVersion"?\s*:/.test(text) ? text : undefined),
  { secret: true, longest: 4_000_000 },
);

const kubeadmFile = field(
  "write kubeadm's configuration as one block of text",
  (text) => {
    const documents = readKubeadmFile(text);
    return documents instanceof Refusal ? documents : text;
  },
  { secret: true, longest: 65_536 },
);

/** None of these replaces a machine. */
export const installShape = {
  /** The version of Kubernetes that the cluster starts with, from 1.31.0 on. It can't change. */
  version,
  /** The version that `kubeadm upgrade` has since brought it to, and that new nodes get. Default: `version`. */
  upgradedTo: version.optional(),
  /** The Services' range. It can't change. The pods' is `network.podCidr`. Default: `10.96.0.0/12`. */
  serviceCidr: serviceCidr.default("10.96.0.0/12"),
  /** For nodes whose image lacks kubeadm. Applies to nodes that join afterwards. Default: Kubernetes' own. */
  repository: secretSection({
    /** A flat apt repository with kubeadm, kubelet and kubectl. */
    url: repositoryUrl,
    /** The armoured PGP public key that signs it. Default: the repository's `Release.key`, over HTTPS only. */
    key: signingKey.optional(),
  }).optional(),
  /** Where the control plane's images come from. A change has to be made in the cluster first. Default: `registry.k8s.io`. */
  imageRegistry: imageRegistry.default("registry.k8s.io"),
  /**
   * `bridge` is built in, for development, and can't be left for another. With `manifests`, one of those is the
   * CNI. With `later` you bring it yourself, so `up` does not wait for the nodes to be Ready. Default: `bridge`.
   */
  podNetwork: choice(["bridge", "manifests", "later"]).default("bridge"),
  /** URLs or YAML, each applied in order when it is new. Removing one deletes nothing. A secret. Default: none. */
  manifests: list(input(manifest), 100).default([]),
  /** A kubeadm configuration file to merge with the stack's. A change to what the cluster stores has to be made there first. Default: none. */
  kubeadm: kubeadmFile.optional(),
  /** How long a node that goes may take to shed its pods and volumes. Then `up` stops, and the node stays. Default: 300. */
  drainSeconds: integer(1, 86_400).default(300),
  /** Lets a drain evict pods that have `emptyDir` volumes, whose data is lost. Default: false. */
  discardEmptyDirs: flag.default(false),
  /** Lets a drain evict pods that have no controller, which nothing starts again. Default: false. */
  discardUnmanagedPods: flag.default(false),
  /**
   * Nodes that go with whatever is on them if their drain fails, by their names in Kubernetes, such as
   * `prod-workers-2`. It removes no node by itself, and never overrides etcd's quorum. Default: none.
   */
  forceLeave: set(label).default([]),
  /** How long each other step may take, such as a join. Default: 900. */
  timeoutSeconds: integer(1, 86_400).default(900),
};

export const install = secretSection(installShape);
export type InstallSettings = z.output<typeof install>;
