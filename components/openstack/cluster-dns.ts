import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../runtime/arguments";
import { ClusterDns as ClusterDnsWithoutCloud, type DnsService } from "../dns/cluster-dns";
import { DynamicResource } from "../runtime/dynamic";
import { publicUrl, required } from "./cloud/cloud";
import type { ZoneRemovalInputs } from "./designate/zone-removal-provider";
import { REQUEST_MS } from "./cloud/requests";

const designate: DnsService = (name, settings, opts) => {
  const { ttl, email = `hostmaster@${settings.zone}` } = settings;
  const zoneName = `${settings.zone}.`;
  const zone = settings.existing
    ? pulumi.output(
        required("dns.zone", settings.zone, "zone", openstack.dns.getDnsZone({ name: zoneName }, opts)),
      )
    : new openstack.dns.Zone(name, { name: zoneName, email, ttl }, { ...opts, retainOnDelete: true });
  const own = zone instanceof openstack.dns.Zone ? zone : undefined;
  const dependsOn = [...opts.dependsOn, ...(own ? [removalOf(name, own, opts.parent)] : [])];

  const records = settings.records.map(({ key, name: wholeName, type, value }) => {
    const fullName = pulumi.interpolate`${wholeName}.`;
    const inputs = { zoneId: zone.id, name: fullName, type, ttl, records: [asOutput(value)] };
    return new openstack.dns.RecordSet(`${name}-${key}`, inputs, {
      ...opts,
      dependsOn,
      deleteBeforeReplace: true,
    });
  });
  return {
    zone: own,
    records,
    nameServers: settings.nameServers ?? zone.id.apply((id) => nameServersOf(id, opts.parent)),
  };
};

/**
 * The resource that deletes the zone if it is empty. The stack's records depend on it, so Pulumi deletes them first.
 */
function removalOf(name: string, zone: openstack.dns.Zone, parent: pulumi.Resource): pulumi.Resource {
  const provider = zone.getProvider("openstack:dns/zone:Zone") as openstack.Provider | undefined;
  const cloud = provider ? provider.cloud : openstack.config.cloud;
  const inputs = { zoneId: zone.id, name: zone.name, cloud, region: zone.region };
  return new DynamicResource<ZoneRemovalInputs>("ZoneRemoval", name, inputs, { parent });
}

/**
 * Asks Designate for a zone's name servers, for which the provider has no look-up. The token never reaches the state.
 */
async function nameServersOf(zoneId: string, parent: pulumi.Resource): Promise<string[]> {
  const scope = await openstack.identity.getAuthScope(
    { name: "kube-foundation", setTokenId: true },
    { parent },
  );
  try {
    const api = publicUrl(scope, "dns").replace(/(\/v2)?\/?$/, "/v2");
    const request = { headers: { "X-Auth-Token": scope.tokenId }, signal: AbortSignal.timeout(REQUEST_MS) };
    const response = await fetch(`${api}/zones/${zoneId}/nameservers`, request);
    if (!response.ok) throw new Error(`status ${response.status}`);
    const { nameservers } = (await response.json()) as { nameservers: { hostname: string }[] };
    return nameservers.map(({ hostname }) => hostname.replace(/\.$/, "")).sort();
  } catch (error) {
    const fix = "For a private CA, set NODE_EXTRA_CA_CERTS; or write them in dns.nameServers.";
    await pulumi.log.warn(
      `Designate did not tell the zone's name servers (${String(error)}). ${fix}`,
      parent,
    );
    return [];
  }
}

/** The records `api`, `api-int`, `ingress`, `*.apps` and one for each node, on Designate unless `rfc2136` is given. */
export class ClusterDns extends ClusterDnsWithoutCloud {
  /** @internal */
  protected static override readonly cloudService = designate;
}
