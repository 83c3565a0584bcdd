// The resource types of the STACKIT plugin, without its SDK: the engine fetches the plugin when it meets one.
import * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../../runtime/arguments";

const PLUGIN = { version: "0.0.7", pluginDownloadURL: "github://api.github.com/stackitcloud/pulumi-stackit" };

/** The outputs that the stack reads. A resource's `id` is a list of project, region and id, and is never passed on. */
const OUTPUTS = {
  AffinityGroup: ["affinityGroupId"],
  DnsRecordSet: [],
  DnsZone: ["zoneId", "primaryNameServer"],
  Loadbalancer: ["loadBalancerSecurityGroupId"],
  Network: ["networkId", "publicIp"],
  NetworkInterface: ["networkInterfaceId", "ipv4"],
  PublicIp: ["ip"],
  SecurityGroup: ["securityGroupId"],
  SecurityGroupRule: [],
  Server: ["serverId", "machineType"],
  ServerVolumeAttach: [],
  Volume: ["volumeId", "availabilityZone"],
} as const;

type Kind = keyof typeof OUTPUTS;

export type PluginResource<Of extends Kind> = pulumi.CustomResource &
  Record<(typeof OUTPUTS)[Of][number], pulumi.Output<string>>;

class StackitResource extends pulumi.CustomResource {}

/** The project and region that hold a cluster. */
export class Project {
  constructor(
    readonly projectId: pulumi.Input<string>,
    readonly region: pulumi.Input<string>,
  ) {}

  make<Of extends Kind>(kind: Of, name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    const token = `stackit:index/${kind.charAt(0).toLowerCase()}${kind.slice(1)}:${kind}`;
    const outputs = Object.fromEntries(OUTPUTS[kind].map((key) => [key, undefined]));
    const all = { ...outputs, ...this.placeOf(kind), ...inputs };
    // A replacement has the old resource's name, or needs its interface.
    return new StackitResource(token, name, all, {
      ...opts,
      ...PLUGIN,
      deleteBeforeReplace: true,
    }) as PluginResource<Of>;
  }

  /** Gives the look-up's answer, or its error. */
  lookUp<Found>(
    name: string,
    args: pulumi.Inputs,
    parent: pulumi.Resource,
  ): pulumi.Output<Partial<Found> & { error?: string }> {
    const found = asOutput({ ...this.placeOf(name), ...args }).apply((known) =>
      pulumi.runtime.invoke(`stackit:index/${name}:${name}`, known, { parent, ...PLUGIN }).then(
        (answer: unknown) => answer ?? {},
        ({ message }: Error) => ({
          error: message.replace(/^invocation of \S+ returned an error: /, "").trim(),
        }),
      ),
    );
    return found as never;
  }

  /** DNS has no regions. */
  private placeOf(type: string) {
    return { projectId: this.projectId, ...(!type.includes("Dns") && { region: this.region }) };
  }
}
