import type * as pulumi from "@pulumi/pulumi";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";
import type { ClusterAccess } from "../access/cluster-api";

/** Registers a cluster's steps, and gives each of them the way to the control planes. */
export class StepRegistry {
  constructor(
    private readonly parent: pulumi.Resource,
    readonly access: DynamicArgs<ClusterAccess>,
  ) {}

  add<Inputs extends ClusterAccess>(
    kind: string,
    name: string,
    inputs: NoInfer<DynamicArgs<Omit<Inputs, keyof ClusterAccess>>>,
    dependsOn: pulumi.Resource[] | Promise<pulumi.Resource[]>,
    outputs?: string[],
  ): pulumi.CustomResource {
    const opts = { parent: this.parent, dependsOn, outputs, additionalSecretOutputs: ["kubeadm"] };
    return new DynamicResource<ClusterAccess>(kind, name, { ...this.access, ...inputs }, opts);
  }
}
