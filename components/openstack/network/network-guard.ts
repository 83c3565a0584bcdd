// The guard of a cluster's network: which settings can't change, and which names a new cluster needs to be free.
import type * as pulumi from "@pulumi/pulumi";
import { prefixOf } from "../../model/group-rules";
import { KEEP_THEIR_MTU, mtuInWords } from "../../model/mtu";
import { asOutput } from "../../runtime/arguments";
import type { Guard } from "../../runtime/guard";
import { storedResources } from "../../runtime/stack-state";
import type { ClusterContext } from "../cloud/cluster-context";
import { INGRESS_GROUP } from "../../haproxy/settings/ingress";

export function guardNetwork(name: string, context: ClusterContext, parent: pulumi.Resource): Guard {
  const args = { fixed: fixedValues(context), ifNew: takenNames(name, context), passed: context.passed() };
  return context.guard(name, args, parent);
}

/** OpenStack allows two clusters of one name, but people, DNS and `recover` tell clusters apart by name. */
async function takenNames(name: string, { settings, cloud }: ClusterContext): Promise<string[]> {
  const { clusterName, constellation } = settings;
  const isNew = !(await storedResources()).some((stored) => stored.name === name);
  const group = `${clusterName}-${settings.hasNodes ? "all-nodes" : INGRESS_GROUP}`;
  if (!isNew || constellation || !(await cloud.hasSecurityGroup(group))) return [];
  return [
    `clusterName "${clusterName}" is taken: this project has a security group ${group}, which this stack did ` +
      "not make. Give this stack another clusterName. If the cluster is this stack's own, bring its state " +
      "back with `pulumi stack import`",
  ];
}

function fixedValues(context: ClusterContext) {
  const { existing, cidr, loadBalancerCidr } = context.settings;
  const fixed = (value: pulumi.Input<string>, consequence: string) => ({
    value,
    wayOut: `${consequence}. Set it back, or build a new stack beside this one`,
  });
  const rewiring = "every machine would be rebuilt on another network";
  // With an existing subnet, `routerId` only says which outside address to admit, so it may change.
  const router = existing.subnetId ? [] : (["routerId"] as const);
  const ids = (["networkId", "subnetId", "loadBalancerSubnetId", ...router] as const).map((key) => [
    `network.existing.${key}`,
    fixed(asOutput(existing[key] ?? "none"), rewiring),
  ]);
  return {
    clusterName: fixed(prefixOf(context.settings), "running nodes would keep their old host names"),
    "network.mtu": fixed(mtuInWords(context.settings.mtu), KEEP_THEIR_MTU),
    ...Object.fromEntries(ids),
    ...(!existing.subnetId && {
      "network.cidr": fixed(cidr, rewiring),
      "network.loadBalancerCidr": fixed(loadBalancerCidr, "the API would get another private address"),
    }),
    ...(!existing.subnetId &&
      !existing.routerId && {
        "openstack.externalNetwork": fixed(
          context.externalNetwork().apply(({ name, id }) => name || id),
          "the public addresses would be lost",
        ),
      }),
  };
}
