// The cluster that kubeadm is to make, and which changes to it are safe.
import { type ApiHosts, describeApi } from "../model/cluster";
import { API_PORT } from "../model/distributions";
import { DEFAULT_POD_CIDR, type InstallSettings } from "./settings/install";
import { changedFixedValues, type FixedValue } from "../runtime/changes";

export interface InstallPlan extends Pick<
  InstallSettings,
  "version" | "serviceCidr" | "imageRegistry" | "kubeadm"
> {
  clusterName: string;
  /** `address:port`. Not a name, so that the nodes need no DNS to find their API. */
  endpoint: string;
  certSans: string[];
  podCidr: string;
  repository: { url: string; key?: string };
  /** Without any, the control planes take the workloads. */
  hasWorkers: boolean;
}

export interface NodePlan {
  name: string;
  address: string;
  isControlPlane: boolean;
}

/** The PEM files that all control planes share, by path under /etc/kubernetes/pki. */
export type Pki = Record<string, string>;

export const minorOf = (version: string) => version.replace(/\.\d+$/, "");

export interface InstallSite extends Pick<InstallPlan, "clusterName" | "hasWorkers"> {
  api: ApiHosts;
  podCidr?: string;
}

export function planInstall(
  settings: InstallSettings,
  { clusterName, api, podCidr = DEFAULT_POD_CIDR, hasWorkers }: InstallSite,
): InstallPlan {
  const { serviceCidr, imageRegistry, kubeadm, upgradedTo: version = settings.version } = settings;
  return {
    version,
    serviceCidr,
    imageRegistry,
    kubeadm,
    clusterName,
    endpoint: `${api.privateAddress}:${API_PORT}`,
    certSans: describeApi(api).certSans,
    podCidr,
    repository: settings.repository ?? { url: `https://pkgs.k8s.io/core:/stable:/v${minorOf(version)}/deb/` },
    hasWorkers,
  };
}

/** What a cluster that runs holds the settings to. A preview leaves out what it does not know yet. */
export interface ImmutableSettings {
  version: string;
  serviceCidr: string;
  podCidr?: string;
  endpoint?: string;
  bridge: boolean;
  /** The ids of the CAs' resources and the service accounts' key, by what each is. */
  authorities: Record<string, string>;
  /** Each control plane's generation. */
  generations: Record<string, string>;
}

function fixedValues({ version, serviceCidr, podCidr, endpoint, bridge }: ImmutableSettings) {
  const anew = "Set it back, or build a new stack beside this one";
  const upgrade =
    "the stack upgrades no cluster. Set it back, run `kubeadm upgrade` on the nodes, and then record that " +
    `with \`install.upgradedTo: ${version}\``;
  const values: Record<string, Partial<FixedValue>> = {
    "install.version": { value: version, wayOut: upgrade },
    "install.serviceCidr": { value: serviceCidr, wayOut: `Services hold addresses from it. ${anew}` },
    "network.podCidr": { value: podCidr, wayOut: `the nodes hold ranges from it. ${anew}` },
    "install.podNetwork": { value: bridge ? "bridge" : "a CNI", wayOut: `running pods stand on it. ${anew}` },
    "the API's private address": { value: endpoint, wayOut: "every node calls it. Undo what moves it" },
  };
  const known = Object.entries(values).filter(([, { value }]) => value !== undefined);
  return Object.fromEntries(known) as Record<string, FixedValue>;
}

export const soleControlPlane = (name: string) =>
  `${name} is the only control plane, and the cluster's data would go with it. Set its generation back, ` +
  "and add two more control planes in one `pulumi up` first";

export function immutableChanges(olds: ImmutableSettings, news: ImmutableSettings): string[] {
  const replaced = Object.keys(olds.authorities).filter(
    (what) => olds.authorities[what] !== news.authorities[what],
  );
  const controlPlanes = Object.entries(olds.generations);
  const rebuilt = controlPlanes.filter(([name, before]) => (news.generations[name] ?? before) !== before);
  return [
    ...changedFixedValues(fixedValues(olds), fixedValues(news)),
    ...replaced.map(
      (what) =>
        `${what} can't be replaced: the running cluster trusts only the old one. Leave it as it is or, if the ` +
        "state has lost it, bring an earlier state back with `pulumi stack import`",
    ),
    ...(controlPlanes.length === 1 ? rebuilt.map(([name]) => soleControlPlane(name)) : []),
  ];
}

export interface EtcdVoter {
  name: string;
  healthy: boolean;
}

/**
 * Why etcd can't spare one of its `voters`. While another is down, a healthy vote is the margin that is left, and
 * etcd takes in no machine that `returns`. Only the removal of a vote that is dead already makes matters better.
 */
export function reasonToStay(name: string, voters: EtcdVoter[], returns: boolean): string | undefined {
  const others = voters.filter((voter) => voter.name !== name);
  const down = others.filter(({ healthy }) => !healthy).map((voter) => voter.name);
  if (others.length === 0) return soleControlPlane(name);
  if (down.length === 0) return undefined;

  const ailing = down.join(", ");
  if (down.length * 2 >= others.length) {
    return `without ${name}, etcd would have no quorum. Mend or replace ${ailing} first`;
  }
  if (voters.some((voter) => voter.name === name && voter.healthy)) {
    return `etcd can spare no healthy member while another is down. Mend or replace ${ailing} first`;
  }
  if (!returns) return undefined;
  return (
    `etcd takes in no member while another is down. Mend ${ailing} first, or remove every control plane that ` +
    "is down from `nodes` in one `pulumi up`, and add them again in the next"
  );
}
