import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { apiNames, type PlannedRecord, dnsRecords, domainOf } from "./records";
import { rfc2136Service } from "./dns-record";
import { address } from "../validation/addresses";
import { dnsProblems, type DnsSettings, dnsShape } from "./settings";
import { groupName, integer, matching } from "../validation/fields";
import { input, plain } from "../validation/inputs";
import { MOST_NODES } from "../model/node-group";
import { list, section } from "../validation/shapes";
import { refuse } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { Guard } from "../runtime/guard";
import { describedBy } from "../validation/described";
import type { ClusterDnsArgs } from "./args";
import { plannedRecord } from "./record-settings";

const node = z.object({
  group: plain(groupName, "it names the node's record"),
  number: plain(integer(1, MOST_NODES), "it names the node's record"),
  name: input(matching(/^[a-z0-9][\w.-]{0,252}$/i, "write a host name")),
  address: input(address),
});

const schema = describedBy<ClusterDnsArgs>()(
  section({
    ...dnsShape,
    apiAddress: input(address).optional(),
    internalApiAddress: input(address).optional(),
    ingressAddress: input(address).optional(),
    nodes: plain(
      list(plain(node, "it names the node's record"), MOST_NODES),
      "it decides which records exist",
    ).default([]),
  }),
);

/**
 * Keeps records in one kind of name server, and gives the zone's name servers.
 * @internal
 */
export type DnsService = (
  name: string,
  zone: Omit<DnsSettings, "records"> & { records: PlannedRecord[] },
  opts: { parent: pulumi.Resource; dependsOn: pulumi.Resource[] },
) => { zone?: pulumi.Resource; records: pulumi.Resource[]; nameServers: pulumi.Input<string[]> };

/** The records `api`, `api-int`, `ingress`, `*.apps`, and one for each node. */
export class ClusterDns extends pulumi.ComponentResource {
  /** The API's name for clients outside. */
  readonly publicName: string;
  /** The API's name for the nodes. */
  readonly privateName: string;
  /** The zone's name servers, for the NS records that delegate it. */
  readonly nameServers: pulumi.Output<string[]>;
  /** The resource of the cloud's zone. Absent unless this component made it. */
  readonly zone?: pulumi.Resource;
  /** The resources that keep the records. */
  readonly records: pulumi.Resource[];

  constructor(name: string, args: ClusterDnsArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = checkedArguments(`ClusterDns "${name}"`, schema, args, (given) =>
      dnsProblems(given, given.ingressAddress !== undefined),
    );
    const service = settings.rfc2136
      ? rfc2136Service(settings.rfc2136)
      : (new.target.cloudService ??
        refuse(
          `ClusterDns "${name}": rfc2136 is missing: name your server, as this component has no DNS service of its own`,
        ));
    super("kube-foundation:index:ClusterDns", name, {}, opts);

    const domain = domainOf(settings);
    const remedy =
      "the cluster's certificates hold these names; to do it anyway, remove dns in one `pulumi up` first";
    const fixed = {
      "dns.zone": { value: settings.zone, wayOut: remedy },
      "dns.domain": { value: domain, wayOut: remedy },
      "dns.existing": {
        value: `${settings.existing}`,
        wayOut:
          "the zone would be deleted or made twice. Set it back, or remove dns in one `pulumi up` first",
      },
    };
    const guard = new Guard(`${name}-guard`, { fixed }, { parent: this });

    const nodes = settings.nodeRecords ? settings.nodes : [];
    const further = settings.records.map((given) => {
      const { name, type, value = settings.ingressAddress } = plannedRecord(settings, given);
      return { key: `${name}-${type}`, name, type, value: value as pulumi.Input<string> };
    });
    const wanted = { ...settings, records: [...dnsRecords(domain, { ...settings, nodes }), ...further] };
    const { zone, records, nameServers } = service(name, wanted, { parent: this, dependsOn: [guard] });
    ({ publicName: this.publicName, privateName: this.privateName } = apiNames(domain));
    this.zone = zone;
    this.records = records;
    this.nameServers = pulumi.output(nameServers);
    this.registerOutputs({ nameServers: this.nameServers });
  }

  /**
   * The cloud's DNS service. The subclass that the OpenStack entry point exports sets it to Designate.
   * @internal
   */
  protected static readonly cloudService?: DnsService;
}
