// Helpers for reading resources in a preview, where reading a value that is not known yet throws and ends the whole
// policy.
import { type PolicyResource, UnknownValueError } from "@pulumi/policy";

export const types = {
  firewallRule: "openstack:networking/secGroupRule:SecGroupRule",
  listener: "openstack:loadbalancer/listener:Listener",
  loadBalancer: "openstack:loadbalancer/loadBalancer:LoadBalancer",
  member: "openstack:loadbalancer/member:Member",
  members: "openstack:loadbalancer/members:Members",
  monitor: "openstack:loadbalancer/monitor:Monitor",
  api: "kube-foundation:index:KubeApiLoadBalancer",
  nodeGroup: "kube-foundation:index:NodeGroup",
  /** Gone from `@pulumi/openstack` 5. */
  novaFirewall: "openstack:compute/secGroup:SecGroup",
  pool: "openstack:loadbalancer/pool:Pool",
  port: "openstack:networking/port:Port",
  server: "openstack:compute/instance:Instance",
  serverGroup: "openstack:compute/serverGroup:ServerGroup",
  stackitAffinityGroup: "stackit:index/affinityGroup:AffinityGroup",
  stackitBalancer: "stackit:index/loadbalancer:Loadbalancer",
  stackitInterface: "stackit:index/networkInterface:NetworkInterface",
  stackitRule: "stackit:index/securityGroupRule:SecurityGroupRule",
  stackitServer: "stackit:index/server:Server",
};

/** What `read` gives, or `otherwise` if that is not known yet. */
export function known<T, Otherwise>(read: () => T, otherwise: Otherwise): T | Otherwise {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnknownValueError) return otherwise;
    throw error;
  }
}

/** The known items of a list. The list itself may be absent or unknown. */
export function knownItems<T>(read: () => T[] | undefined): T[] {
  const list = known(read, undefined) ?? [];
  return [...list.keys()].flatMap((i) => known(() => list.slice(i, i + 1), []));
}

export function ofType(resources: PolicyResource[], type: string): PolicyResource[] {
  return resources.filter((resource) => resource.type === type);
}

/** The resources of a type that a property was computed from. Policies are not told any resource's id. */
export function sourcesOf(resource: PolicyResource, property: string, type: string): PolicyResource[] {
  return ofType(resource.propertyDependencies[property] ?? [], type);
}
