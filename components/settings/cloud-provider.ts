// What `cloudProvider` may say.
import { z } from "zod";
import type { DistributionName } from "../model/cluster-args";
import type { NetworkSettings } from "../model/network";
import { authorities } from "../model/pem";
import { field, flag, integer, text } from "../validation/fields";
import { input, plain } from "../validation/inputs";
import type { Problem } from "../validation/problems";
import { secretSection, section, set } from "../validation/shapes";

const credentialSecret = field(
  "write the credential's secret, on one line",
  (given) => (/^\P{Cc}+$/u.test(given) ? given : undefined),
  { secret: true },
);

export const cloudProviderShape = {
  credential: plain(
    secretSection({
      id: input(text("an id from `openstack application credential list`")),
      secret: input(credentialSecret),
    }),
    "it decides whether the stack makes a credential",
  ).optional(),
  roles: input(set(text("the name of one of your roles in the project"), 20)).optional(),
  generation: plain(integer(1, 1_000_000), "it names the credential").default(1),
  caCertificate: input(authorities).optional(),
};

const asMap = section(cloudProviderShape);

/** `true` stands for all defaults. */
export const cloudProvider = z.preprocess(
  (given) => (flag.safeParse(given).data ? {} : given),
  asMap,
) as unknown as typeof asMap;

export type CloudProviderSettings = z.output<typeof cloudProvider>;

interface Cluster extends Pick<NetworkSettings, "existing" | "nodePorts"> {
  distribution: DistributionName;
  loadBalancerProvider: string;
}

/** Whether other people's machines may stand in the subnet that the Services' balancers call from. */
export function sharesBalancerSubnet({ existing, loadBalancerProvider }: Cluster): boolean {
  return Boolean(existing.subnetId) && (loadBalancerProvider === "ovn" || !existing.loadBalancerSubnetId);
}

/** Paths start inside `cloudProvider`. */
export function* cloudProviderProblems(settings: CloudProviderSettings, cluster: Cluster): Iterable<Problem> {
  const ofOwnCredential = { roles: settings.roles, generation: settings.generation !== 1 };
  for (const [key, isGiven] of Object.entries(settings.credential ? ofOwnCredential : {})) {
    if (isGiven)
      yield { path: [key], fix: "this is for a credential that the stack makes; remove it, or `credential`" };
  }
  if (["openshift", "constellation"].includes(cluster.distribution)) {
    const fix = `${cluster.distribution} sets up its cloud controller itself; remove this`;
    yield { path: [], shownAs: "given", fix, restsOn: [["..", "distribution"]] };
  }
  if (sharesBalancerSubnet(cluster) && cluster.nodePorts.length === 0) {
    const fix =
      "the Services' balancers would call from the existing subnet, where other machines may stand. To admit that whole " +
      "subnet, list its range in network.nodePorts. With amphorae you can instead name a subnet for the balancers alone, " +
      "in network.existing.loadBalancerSubnetId";
    yield { path: [], shownAs: "given", fix, restsOn: [["..", "network"]] };
  }
}
