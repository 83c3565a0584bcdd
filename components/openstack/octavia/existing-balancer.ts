// A balancer that somebody else owns. The stack reads it, and never changes or deletes it.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../runtime/arguments";
import type { ClusterNetwork } from "../cluster-network";

export function existingBalancer(
  name: string,
  id: pulumi.Input<string>,
  network: ClusterNetwork,
  parent: pulumi.Resource,
) {
  const balancer = openstack.loadbalancer.LoadBalancer.get(name, id, undefined, { parent });
  const isOvn = network.context.settings.loadBalancerProvider === "ovn";
  const passed = pulumi
    .all([balancer.vipSubnetId, balancer.loadbalancerProvider, network.subnets.balancers.id])
    .apply(([subnetId, provider, expected]) => {
      const subject = "The balancer of ingress.loadBalancerId";
      if (subnetId !== expected)
        refuse(
          `${subject} stands in the subnet ${subnetId}: write that in network.existing.loadBalancerSubnetId.`,
        );
      if ((provider === "ovn") !== isOvn)
        refuse(`${subject} has the provider ${provider}: write that in openstack.loadBalancerProvider.`);
      return true as const;
    });
  network.context.guard(`${name}-existing-guard`, { passed }, parent);
  return balancer;
}

/** The floating IP address that leads to the balancer, or else the balancer's own address. */
export function addressOfExisting(
  { vipPortId, vipAddress }: openstack.loadbalancer.LoadBalancer,
  parent: pulumi.Resource,
) {
  return pulumi.all([vipPortId, vipAddress]).apply(([portId, own]) =>
    openstack.networking.getFloatingIp({ portId }, { parent }).then(
      ({ address = own }) => address,
      () => own,
    ),
  );
}
