// What `install` may say.
import type { z } from "zod";
import { prefixLength } from "../../model/cidr";
import { cidr } from "../../validation/addresses";
import { choice, field, flag, integer, label, Refusal } from "../../validation/fields";
import { readKubeadmFile } from "./kubeadm-file";
import { input, plain } from "../../validation/inputs";
import { signingKey } from "../../machines/settings";
import { list, secretSection, section, set } from "../../validation/shapes";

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

export const installShape = {
  version: input(version),
  serviceCidr: input(serviceCidr).default("10.96.0.0/12"),
  repository: input(
    secretSection({
      url: repositoryUrl,
      key: signingKey.optional(),
    }),
  ).optional(),
  imageRegistry: input(imageRegistry).default("registry.k8s.io"),
  podNetwork: plain(
    choice(["bridge", "manifests", "later"]),
    "it decides whether the step that sets up the bridge exists",
  ).default("bridge"),
  manifests: plain(
    list(input(manifest), 100),
    "its length decides whether the step that applies manifests exists",
  ).default([]),
  kubeadm: input(kubeadmFile).optional(),
  drainSeconds: input(integer(1, 86_400)).default(300),
  discardEmptyDirs: input(flag).default(false),
  discardUnmanagedPods: input(flag).default(false),
  forceLeave: input(set(label)).default([]),
  backups: input(
    section({
      everyHours: input(integer(1, 168)).default(6),
      keep: input(integer(0, 1000)).default(8),
    }),
  ).prefault({}),
  timeoutSeconds: input(integer(1, 86_400)).default(900),
};

export const install = secretSection(installShape);
export type InstallSettings = z.output<typeof install>;
