import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { Answers } from "../../runtime/answers";
import { refuse } from "../../runtime/arguments";
import { sdkVersion } from "./sdk";
import { inOctavia, PENDING_UPDATE, REQUEST_MS } from "./requests";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** How the provider says that a look-up had no single answer. Any other failure is the cloud's, and is passed on. */
const NOT_FOUND =
  /no results|query returned no|no \w[\w ]* found|could not be found|not found|unable to find/i;
const AMBIGUOUS = /more than one|multiple/i;
/** A wrong region or auth URL gives "not found" too, but that says nothing about the resource that was looked up. */
const NO_SERVICE = /service catalog|error creating .*client|\/auth\/tokens/i;
/** The engine closes its providers at a run's first error, and with them the look-ups that are under way. */
const RUN_HAS_FAILED = /the client connection is closing/;

/** Gives `undefined` for no answer, and `several` for more than one. */
export async function single<T>(lookUp: Promise<T>, several?: T): Promise<T | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    const said = String(error);
    if (!NO_SERVICE.test(said) && AMBIGUOUS.test(said)) return several;
    if (!NO_SERVICE.test(said) && NOT_FOUND.test(said)) return undefined;
    if (RUN_HAS_FAILED.test(said))
      refuse("A look-up in OpenStack was cancelled, because the run has failed.");
    // The look-up's name is cut off, so that many look-ups that fail for one cause give one message.
    const cause = (error as Error).message.replace(/^invocation of \S+ returned an error: /, "");
    const advice = NO_SERVICE.test(said)
      ? "\nCheck the auth URL and the region in clouds.yaml or the OS_* variables."
      : "";
    refuse(`OpenStack did not answer: ${cause.trim()}${advice}`);
  }
}

export type GlanceImage = { id: string; minDiskGiB: number } | { id?: undefined; missing: string };

/** What the cloud offers. Each question is asked once, however many groups have it. */
export class Cloud {
  private readonly answers = new Answers();
  private readonly opts: pulumi.InvokeOptions;

  constructor(parent: pulumi.Resource) {
    this.opts = { parent };
  }

  /** A missing image is no error here, as running machines don't need theirs. */
  image(nameOrId: string): Promise<GlanceImage> {
    const idsOf = async (filter: { name?: string; visibility?: string }) =>
      (await single(openstack.images.getImageIds(filter, this.opts)))?.ids ?? [];
    return this.answers.once(`image ${nameOrId}`, async () => {
      if (UUID.test(nameOrId)) {
        const id = nameOrId.toLowerCase();
        const listed = await Promise.all([idsOf({}), idsOf({ visibility: "community" })]);
        if (listed.flat().includes(id)) return { id, minDiskGiB: 0 };
      }
      const image = await single(openstack.images.getImage({ name: nameOrId }, this.opts));
      if (image) return { id: image.id, minDiskGiB: image.minDiskGb };
      const ids = await idsOf({ name: nameOrId });
      return ids.length > 1
        ? { missing: `names ${ids.length} images; write one of their ids: ${ids.join(", ")}` }
        : { missing: "is not in Glance; choose one from `openstack image list`" };
    });
  }

  flavor(nameOrId: string) {
    return this.answers.once(
      `flavor ${nameOrId}`,
      async () =>
        (await single(openstack.compute.getFlavor({ name: nameOrId }, this.opts))) ??
        single(openstack.compute.getFlavor({ flavorId: nameOrId }, this.opts)),
    );
  }

  async computeZones(): Promise<string[]> {
    return (
      await this.answers.once("compute zones", () => openstack.compute.getAvailabilityZones({}, this.opts))
    ).names;
  }

  async volumeZones(): Promise<string[]> {
    const ask = () => openstack.blockstorage.getAvailabilityZonesV3({}, this.opts);
    return (await this.answers.once("volume zones", ask)).names;
  }

  private scope() {
    return this.answers.once("scope", () =>
      openstack.identity.getAuthScope({ name: "kube-foundation" }, this.opts),
    );
  }

  async projectId(): Promise<string | undefined> {
    return (await single(this.scope()))?.projectId;
  }

  /**
   * The quota of servers in a server group. It is negative if there is no limit, or if the cloud does not reveal it.
   */
  serversPerGroup(): Promise<number> {
    return this.answers.once("quotas", async () => {
      const { projectId } = await this.scope();
      // `getLimitsV2` can't be used here: it names the project in a way that Nova allows only to administrators.
      return openstack.compute.getQuotaSetV2({ projectId }, this.opts).then(
        (quotas) => quotas.serverGroupMembers,
        () => -1,
      );
    });
  }

  /** The provider's region, or else the one that Compute is in. */
  async region(): Promise<string | undefined> {
    const { region, serviceCatalogs } = await this.scope();
    return region || serviceCatalogs.find(({ type }) => type === "compute")?.endpoints[0]?.region;
  }

  async identityUrl(): Promise<string> {
    return publicUrl(await this.scope(), "identity");
  }

  /** The public address of the first of these services that the cloud has. */
  async serviceUrl(...types: string[]): Promise<string | undefined> {
    const scope = await this.scope();
    return types.map((type) => findPublicUrl(scope, type)).find(Boolean);
  }

  /**
   * The newest `x` of Octavia's API v2.x. The provider has no look-up for this, but Octavia lists its versions
   * without a login.
   */
  octaviaMinorVersion(): Promise<number> {
    return this.answers.once("octavia version", async () => {
      const url = await this.serviceUrl("load-balancer");
      if (!url) throw new Error("the catalogue does not list it");
      const root = inOctavia(url, "/");
      const response = await fetch(root, { signal: AbortSignal.timeout(REQUEST_MS) });
      if (!response.ok) throw new Error(`${root} answers ${response.status}`);
      const { versions } = (await response.json()) as { versions: { id: string }[] };
      return Math.max(...versions.map(({ id }) => Number(id.split(".")[1])));
    });
  }

  /**
   * Calls one of Octavia's look-ups by its token, as older SDKs have no functions for them. The answers are never
   * cached.
   */
  private async inOctavia<Found>(lookUp: string, args: pulumi.Inputs): Promise<Found> {
    const opts = { ...this.opts, version: sdkVersion };
    return (await pulumi.runtime.invoke(`openstack:loadbalancer/${lookUp}:${lookUp}`, args, opts)) as Found;
  }

  pool(poolId: string) {
    type Found = Record<"operatingStatus" | "provisioningStatus" | "healthmonitorId", string>;
    return this.inOctavia<Found>("getPoolV2", { poolId });
  }

  balancer(loadbalancerId: string) {
    type Found = Record<"provisioningStatus" | "vipAddress" | "vipPortId", string>;
    return this.inOctavia<Found>("getLoadbalancerV2", { loadbalancerId }).catch((error: unknown) => {
      if (NOT_FOUND.test(String(error))) return undefined;
      throw error;
    });
  }

  /** The ports that a balancer listens on now, and the ids of its monitors and of its pending pools without a monitor. */
  async balancerParts(loadbalancerId: string) {
    type Parts = Record<"listeners" | "pools", { id: string }[]>;
    const { listeners, pools } = await this.inOctavia<Parts>("getLoadbalancerV2", { loadbalancerId });
    const portOf = async ({ id }: { id: string }) =>
      (await this.inOctavia<{ protocolPort: number }>("getListenerV2", { listenerId: id })).protocolPort;
    const found = await Promise.all(pools.map(async ({ id }) => ({ ...(await this.pool(id)), id })));
    const pending = found.filter(
      (pool) => pool.provisioningStatus === PENDING_UPDATE && !pool.healthmonitorId,
    );
    return {
      ports: await Promise.all(listeners.map(portOf)),
      monitorIds: found.map(({ healthmonitorId }) => healthmonitorId).filter(Boolean),
      pendingPoolIds: pending.map(({ id }) => id),
    };
  }

  /** The external network with this name or id. Without either, the cloud must have exactly one. */
  externalNetwork(nameOrId: string | undefined) {
    const find = (filter: { name?: string; networkId?: string }) =>
      single(openstack.networking.getNetwork({ ...filter, external: true }, this.opts));
    return this.answers.once(`external network ${nameOrId}`, async () => {
      const found = await find(
        nameOrId && UUID.test(nameOrId) ? { networkId: nameOrId } : { name: nameOrId },
      );
      const problem = nameOrId ? `"${nameOrId}" names no single external network` : "is missing";
      const fix = "write a name or id from `openstack network list --external`";
      return found ?? refuse(`openstack.externalNetwork ${problem}: ${fix}`);
    });
  }

  async hasSecurityGroup(name: string): Promise<boolean> {
    // The project is named, because an administrator sees the security groups of every project.
    const tenantId = await this.projectId();
    const lookUp = openstack.networking.getSecGroup({ name, tenantId }, this.opts);
    return (await single(lookUp.then(Boolean), true)) ?? false;
  }

  /** A server by its id. The result's `flavorName` is empty if the server's flavor has been deleted. */
  server(id: string) {
    return single(openstack.compute.getInstanceV2({ id }, this.opts));
  }

  async isRunning(serverId: string): Promise<boolean> {
    return (await this.server(serverId))?.powerState === "active";
  }

  volume(name: string) {
    return single(openstack.blockstorage.getVolumeV3({ name }, this.opts));
  }

  async securityGroupId(setting: string, nameOrId: string): Promise<string> {
    const filter = UUID.test(nameOrId) ? { secgroupId: nameOrId } : { name: nameOrId };
    const lookUp = openstack.networking.getSecGroup(filter, this.opts);
    return (await required(setting, nameOrId, "security group", lookUp)).id;
  }
}

/** Looks `given` up as an id, and then as a name. Refuses, naming the setting, if neither has a single answer. */
export async function byIdOrName<T>(
  setting: string,
  given: string,
  kind: string,
  lookUps: { byId(): Promise<T>; byName(): Promise<T> },
): Promise<T> {
  return (await single(lookUps.byId())) ?? required(setting, given, kind, lookUps.byName());
}

/** Refuses, naming the setting, when a look-up has no single answer. */
export async function required<T>(
  setting: string,
  given: string,
  kind: string,
  lookUp: Promise<T>,
): Promise<T> {
  const fix = `choose one from \`openstack ${kind.toLowerCase()} list\``;
  return (
    (await single(lookUp)) ?? refuse(`${setting} "${given}" names no single ${kind} of this project: ${fix}`)
  );
}

type Scope = openstack.identity.GetAuthScopeResult;

/** A service's public address in the catalogue, in the provider's region if it has one there. */
function findPublicUrl({ serviceCatalogs, region }: Scope, type: string): string | undefined {
  const endpoints = serviceCatalogs
    .filter((service) => service.type === type)
    .flatMap((service) => service.endpoints)
    .filter((endpoint) => endpoint.interface === "public");
  return (endpoints.find((each) => each.region === region) ?? endpoints[0])?.url;
}

/** Like `findPublicUrl`, but refuses if the catalogue lacks the service. */
export function publicUrl(scope: Scope, type: string): string {
  return findPublicUrl(scope, type) ?? refuse(`The cloud's catalogue lists no public ${type} service.`);
}
