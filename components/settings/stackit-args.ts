import type { Input } from "@pulumi/pulumi";

/** What only STACKIT needs. The login is not here: the provider takes it from the environment. */
export interface StackitArgs {
  /** The id of the project that holds the cluster. The project can't change later. */
  projectId: Input<string>;
  /** The cluster's region, which can't change later. The default is `eu01`. */
  region?: Input<string>;
  /** The size of each load balancer. A change is made in place. The default is `p10`, which is the smallest. */
  loadBalancerPlan?: Input<"p10" | "p50" | "p250" | "p750">;
}
