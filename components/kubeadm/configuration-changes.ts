// Whether a running cluster already has a change to kubeadm's configuration. The stack never makes such a change
// itself.
import type { KubeadmFile } from "./settings/kubeadm-file";
import { isMap } from "../validation/shapes";

/** The ConfigMap of kube-system, and the key in it, in which kubeadm stores each kind. */
export const STORED_IN = {
  ClusterConfiguration: ["kubeadm-config", "ClusterConfiguration"],
  KubeletConfiguration: ["kubelet-config", "kubelet"],
  KubeProxyConfiguration: ["kube-proxy", "config.conf"],
} as const;

export type StoredKind = keyof typeof STORED_IN;

/**
 * Flattens a document to `[path, value]` pairs. The order of a list is ignored, and a named item is found by its
 * name.
 */
function valuesIn(value: unknown, path: string): [string, string][] {
  const placeOf = (item: unknown) => (isMap(item) && item.name ? `${path}[${item.name}]` : path);
  if (Array.isArray(value)) return value.flatMap((item) => valuesIn(item, placeOf(item)));
  if (!isMap(value)) return value === undefined || value === null ? [] : [[path, `${value}`]];
  return Object.entries(value)
    .filter(([key]) => path !== "" || !["apiVersion", "kind"].includes(key))
    .flatMap(([key, inner]) => valuesIn(inner, path ? `${path}.${key}` : key));
}

/** The paths that differ between `before` and `after`, and that `stored` does not have as `after` does. */
export function pathsNotTaken(before: unknown, after: unknown, stored: unknown): string[] {
  const [olds = [], news = [], actual = []] = [before, after, stored].map((each) => valuesIn(each, ""));
  const isIn = (all: string[][]) => (one: string[]) =>
    all.some(([path, value]) => path === one[0] && value === one[1]);
  const lacking = news.filter((each) => !isIn(olds)(each) && !isIn(actual)(each));
  const lingering = olds.filter((each) => !isIn(news)(each) && isIn(actual)(each));
  return [...new Set([...lacking, ...lingering].map(([path]) => path))];
}

/**
 * The stored kinds that differ between the two files: those in which a cluster that still had `before` would lack a
 * change.
 */
export function changedKinds(before: KubeadmFile, after: KubeadmFile): StoredKind[] {
  const kinds = Object.keys(STORED_IN) as StoredKind[];
  return kinds.filter((kind) => pathsNotTaken(before[kind], after[kind], before[kind]).length > 0);
}
