import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { type CloudAccess, renderCloudConfig, type ServiceBalancerPlace } from "../model/cloud-config";
import { NODE_PORTS } from "../model/firewall";
import { asOutput, refuse } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { DynamicResource } from "../runtime/dynamic";
import { storedResources } from "../runtime/stack-state";
import { cloudProviderProblems, cloudProviderShape, sharesBalancerSubnet } from "../settings/cloud-provider";
import type { CloudProviderArgs } from "../settings/openstack-args";
import { describedBy } from "../validation/described";
import { instance, pick, section } from "../validation/shapes";
import { type Cloud, publicUrl } from "./cloud/cloud";
import { isRestricted } from "./cloud/keystone";
import { ClusterNetwork } from "./cluster-network";
import type { ServiceBalancersInputs } from "./octavia/service-balancers-provider";

/** The arguments of `CloudProvider`. No change here replaces or restarts a machine. */
export interface OpenStackCloudProviderArgs extends CloudProviderArgs {
  /** The cluster's network. The network can't change later. */
  network: ClusterNetwork;
}

const schema = describedBy<OpenStackCloudProviderArgs>()(
  section({ ...cloudProviderShape, network: instance(ClusterNetwork) }),
);

type Arguments = z.output<typeof schema>;

const problems = (args: Arguments) => cloudProviderProblems(args, args.network.context.settings);

/** How the cloud controller's names for balancers start. The cluster's name follows. */
const SERVICE_PREFIX = "kube_service_";

/**
 * What OpenStack's cloud controller and Cinder CSI need: a credential, their configuration, and a way from the
 * Services' load balancers to the NodePorts. Pass it to `openStackOutputs`, which gives it to `install` and the hand-offs.
 */
export class CloudProvider extends pulumi.ComponentResource {
  /** The text of `cloud.conf`. It is a secret. */
  readonly cloudConfig: pulumi.Output<string>;
  /** The values that `cloud.conf` is made of, which the hand-offs' renderers take. It is a secret. */
  readonly access: pulumi.Output<CloudAccess>;
  /** The application credential's resource. Absent unless this component made it. */
  readonly credential?: openstack.identity.ApplicationCredential;
  /** @internal */
  readonly network: ClusterNetwork;

  constructor(
    private readonly name: string,
    args: OpenStackCloudProviderArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const settings = checkedArguments(`CloudProvider "${name}"`, schema, args, problems);
    super("kube-foundation:index:CloudProvider", name, {}, opts);

    const { network, credential: given, caCertificate } = settings;
    const { cloud } = network.context;
    this.network = network;
    const login = given ?? (this.credential = this.makeCredential(settings));
    this.access = pulumi.secret(
      asOutput({
        ...{ authUrl: cloud.identityUrl(), region: cloud.region(), caCertificate },
        ...{ credentialId: login.id, credentialSecret: login.secret },
        loadBalancers: cloud
          .serviceUrl("load-balancer")
          .then((url) => (url ? balancerPlaceOf(network) : undefined)),
        ignoresVolumeZones: lacksVolumeZones(cloud),
      }),
    ) as pulumi.Output<CloudAccess>;
    this.cloudConfig = this.access.apply(renderCloudConfig);
    this.admitBalancers();
    this.registerOutputs();
  }

  /**
   * Makes `destroy` stop, before it deletes any of these `parts`, while Services still have load balancers.
   * @internal
   */
  outlastServices(parts: pulumi.Resource[]): void {
    const { subnets, clusterName, context } = this.network;
    const inputs = {
      credential: this.access.apply((access) =>
        pick(access, ["authUrl", "credentialId", "credentialSecret"]),
      ),
      octaviaUrl: context.cloud.serviceUrl("load-balancer").then((url = "") => url),
      subnetId: subnets.balancers.id,
      prefix: subnets.made.balancers ? SERVICE_PREFIX : pulumi.interpolate`${SERVICE_PREFIX}${clusterName}_`,
    };
    const opts = { parent: this, dependsOn: parts, additionalSecretOutputs: ["credential"] };
    new DynamicResource<ServiceBalancersInputs>("ServiceBalancers", this.name, inputs, opts);
  }

  /** Pulumi adds a random ending to the name, so a new credential can exist before the old one is deleted. */
  private makeCredential({ network, roles, generation }: Arguments) {
    const { context } = network;
    const name = `${context.settings.clusterName}-${this.name}-${generation}`;
    context.guard(`${this.name}-guard`, { passed: this.mayMakeCredential(name) }, this);
    const description = pulumi.interpolate`The cloud controller and Cinder CSI of ${network.clusterName}`;
    const opts = { parent: this, dependsOn: context.guardsPassed, additionalSecretOutputs: ["secret"] };
    return new openstack.identity.ApplicationCredential(name, { description, roles }, opts);
  }

  /** If Keystone can't be asked, its own refusal comes later. The token never reaches the state. */
  private async mayMakeCredential(name: string): Promise<true> {
    if ((await storedResources()).some((stored) => stored.name === name)) return true;
    const scope = await openstack.identity.getAuthScope(
      { name: "kube-foundation", setTokenId: true },
      { parent: this },
    );
    if (!(await isRestricted(publicUrl(scope, "identity"), scope.tokenId).catch(() => false))) return true;
    return refuse(
      "cloudProvider.credential is missing: Pulumi logs in with a restricted application credential, and Keystone lets " +
        "such a credential make no other (403). Log in as a user, run `openstack application credential create NAME`, and " +
        "give its id and secret in cloudProvider.credential.",
    );
  }

  /** Amphorae call from their subnet. OVN checks from the nodes' subnet, and passes clients on with their own addresses. */
  private admitBalancers(): void {
    const { context, subnets, nodeFirewall } = this.network;
    const isOvn = context.settings.loadBalancerProvider === "ovn";
    if (isOvn && context.settings.nodePorts.length === 0) {
      const why =
        "With the ovn provider the nodes see each client's own address, so nobody outside the cluster reaches a Service.";
      void pulumi.log.warn(`${why} List the clients' ranges in network.nodePorts.`, this);
    }
    if (sharesBalancerSubnet(context.settings)) return;
    for (const traffic of NODE_PORTS)
      nodeFirewall.allowFrom(traffic, (isOvn ? subnets.nodes : subnets.balancers).range);
  }
}

function balancerPlaceOf({ context, subnets, externalNetworkId }: ClusterNetwork) {
  const provider = context.settings.loadBalancerProvider;
  const isOvn = provider === "ovn";
  return asOutput({
    provider,
    method: isOvn ? "SOURCE_IP_PORT" : "ROUND_ROBIN",
    subnetId: subnets.balancers.id,
    // A member in the nodes' subnet would plug the amphorae into it, so only OVN, which requires that, is told so.
    memberSubnetId: (isOvn ? subnets.nodes : subnets.balancers).id,
    floatingNetworkId: externalNetworkId,
  }) satisfies pulumi.Output<ServiceBalancerPlace>;
}

async function lacksVolumeZones(cloud: Cloud): Promise<boolean> {
  if (!(await cloud.serviceUrl("volumev3", "block-storage"))) return false;
  const [ofServers, ofVolumes] = await Promise.all([cloud.computeZones(), cloud.volumeZones()]);
  return ofServers.some((zone) => !ofVolumes.includes(zone));
}
