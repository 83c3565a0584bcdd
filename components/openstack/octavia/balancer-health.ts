import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../runtime/arguments";
import type { Cloud } from "../cloud/cloud";
import { isRecovering } from "../cloud/recovering";

/**
 * The balancer's private address and port. If the balancer is in ERROR the program stops, because the provider would
 * report no change for it.
 */
export function healthyVip(cloud: Cloud, balancer: openstack.loadbalancer.LoadBalancer) {
  const { id, name, vipAddress, vipPortId } = balancer;
  return pulumi.all([id, name, vipAddress, vipPortId]).apply(async ([id, name, address, portId]) => {
    const found = await cloud.balancer(id).catch((error: Error) => {
      void pulumi.log.warn(`Octavia did not tell whether ${name} is sound: ${error.message}`, balancer);
    });
    // The state has no address of a balancer that failed as it was built.
    const hasFailed = found ? found.provisioningStatus === "ERROR" : !address;
    if (hasFailed && !isRecovering()) {
      refuse(
        `The balancer ${name} is in ERROR. Run \`npx kube-foundation recover ${pulumi.getStack()}\`, which prints the way out.`,
      );
    }
    return { address: address || `${found?.vipAddress}`, portId: portId || `${found?.vipPortId}` };
  });
}
