import type * as pulumi from "@pulumi/pulumi";
import type { ClusterDnsArgs } from "../dns/args";
import { ClusterDns, type DnsService } from "../dns/cluster-dns";
import { refuse } from "../runtime/arguments";
import { DynamicResource } from "../runtime/dynamic";
import type { Project } from "./cloud/plugin";
import type { StackitZone } from "./cloud/zone-removal-provider";

function stackitDns(project: Project): DnsService {
  return (name, settings, opts) => {
    const { zone: dnsName, ttl, email = `hostmaster@${dnsName}` } = settings;
    const inputs = { name: dnsName.slice(0, 63), dnsName, contactEmail: email, defaultTtl: ttl };
    const own = settings.existing
      ? undefined
      : project.make("DnsZone", name, inputs, { ...opts, retainOnDelete: true });
    const zone =
      own ??
      project
        .lookUp<Record<"zoneId" | "primaryNameServer", string>>("getDnsZone", { dnsName }, opts.parent)
        .apply(({ zoneId, primaryNameServer = "", error = "it has no such zone" }) =>
          zoneId
            ? { zoneId, primaryNameServer }
            : refuse(`dns.zone "${dnsName}" was not found in the project: ${error}`),
        );
    const ofRemoval = { projectId: project.projectId, zoneId: zone.zoneId, name: dnsName };
    const removal = own
      ? [new DynamicResource<StackitZone>("StackitZoneRemoval", name, ofRemoval, { parent: opts.parent })]
      : [];

    const records = settings.records.map(({ key, name: wholeName, type, value }) =>
      project.make(
        "DnsRecordSet",
        `${name}-${key}`,
        { zoneId: zone.zoneId, name: wholeName, type, ttl, records: [value] },
        { ...opts, dependsOn: [...opts.dependsOn, ...removal] },
      ),
    );
    // The provider tells only the first of a zone's name servers.
    const nameServers =
      settings.nameServers ?? zone.primaryNameServer.apply((first) => [first.replace(/\.$/, "")]);
    return { zone: own, records, nameServers };
  };
}

/** The cluster's records in a zone of the project, unless `rfc2136` names another server. */
export function makeDns(
  name: string,
  project: Project,
  args: ClusterDnsArgs,
  parent: pulumi.Resource,
): ClusterDns {
  class OnStackit extends ClusterDns {
    protected static override readonly cloudService = stackitDns(project);
  }
  return new OnStackit(name, args, { parent });
}
