// Kubernetes' and etcd's version numbers, and which steps between them are allowed.

export const isOlder = (one: string, other: string) => one.localeCompare(other, "en", { numeric: true }) < 0;

export const lowestOf = (versions: string[]) =>
  versions.filter(Boolean).toSorted((one, other) => (isOlder(one, other) ? -1 : 1))[0];

export const highestOf = (versions: string[]) =>
  versions.filter(Boolean).toSorted((one, other) => (isOlder(one, other) ? 1 : -1))[0];

export const minorNumberOf = (version: string) => Number(version.split(".")[1]);

/** The first version number in a text such as `Kubernetes v1.34.3`, or an empty text. */
export const versionIn = (text = "") => /\d+\.\d+\.\d+/.exec(text)?.[0] ?? "";

export const kubeletVersionOf = ({ version }: { version: string }) => versionIn(version);

/** The oldest and the newest version among a cluster's control planes. */
export interface VersionSpan {
  oldest: string;
  newest: string;
}

/** Why a cluster can't go to a version, if it can't. */
export function stepRefusal({ oldest, newest }: VersionSpan, to: string): string | undefined {
  const change = (from: string) => `install.version can't change from ${from} to ${to}`;
  if (isOlder(to, newest))
    return `${change(newest)}: Kubernetes has no way back. Write ${newest} or a later version`;
  if (minorNumberOf(to) - minorNumberOf(oldest) < 2) return undefined;
  return `${change(oldest)}: an upgrade can't skip a minor version. Upgrade to a 1.${minorNumberOf(oldest) + 1} first`;
}

/** The minor versions of Kubernetes that bring a new minor version of etcd, and the etcd that each must start from. */
const ETCD_STEPS: Record<number, { least: string; advised: string }> = {
  // Below 3.5.20 promoted learners turn back into learners, and below 3.5.26 removed members can return.
  34: { least: "3.5.20", advised: "3.5.32" },
  37: { least: "3.6.11", advised: "3.6.11" },
};

/** What speaks against taking a member that runs `etcd` to Kubernetes `to`. */
export function etcdConcern(etcd: string, to: string): { isRefusal: boolean; text: string } | undefined {
  const minor = minorNumberOf(to);
  const step = ETCD_STEPS[minor];
  if (!step || !isOlder(etcd, step.advised)) return undefined;
  const isRefusal = isOlder(etcd, step.least);
  const demand = isRefusal ? `needs ${step.least}` : `is advised to start from ${step.advised}`;
  const text = `etcd is at ${etcd}, and the etcd of Kubernetes 1.${minor} ${demand} or later`;
  return { isRefusal, text: isRefusal ? `${text}. Upgrade to the newest 1.${minor - 1} first` : text };
}
