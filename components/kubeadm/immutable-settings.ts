// The changes that a running cluster can't take.
import { changedFixedValues, type FixedValue } from "../runtime/changes";
import { soleControlPlane } from "./leaving/quorum";

/** The settings that can't change once the cluster runs. A preview leaves out the values that it does not know yet. */
export interface ImmutableSettings {
  serviceCidr?: string;
  podCidr?: string;
  endpoint?: string;
  bridge: boolean;
  /** The resource ids of the CAs and the service accounts' key. See `KubeadmPki.ids`. */
  authorities: Record<string, string>;
  /** Each control plane's generation. */
  generations: Record<string, string>;
}

function fixedValues({ serviceCidr, podCidr, endpoint, bridge }: ImmutableSettings) {
  const anew = "Set it back, or build a new stack beside this one";
  const values: Record<string, Partial<FixedValue>> = {
    "install.serviceCidr": { value: serviceCidr, wayOut: `Services hold addresses from it. ${anew}` },
    "network.podCidr": { value: podCidr, wayOut: `the nodes hold ranges from it. ${anew}` },
    "install.podNetwork": { value: bridge ? "bridge" : "a CNI", wayOut: `running pods stand on it. ${anew}` },
    "the API's private address": { value: endpoint, wayOut: "every node calls it. Undo what moves it" },
  };
  const known = Object.entries(values).filter(([, { value }]) => value !== undefined);
  return Object.fromEntries(known) as Record<string, FixedValue>;
}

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
