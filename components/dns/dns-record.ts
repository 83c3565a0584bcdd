import * as pulumi from "@pulumi/pulumi";
import type { DnsService } from "./cluster-dns";
import { type DynamicArgs, DynamicResource } from "../runtime/dynamic";
import type { Rfc2136Settings } from "./rfc2136-settings";
import type { DnsRecordInputs } from "./dns-record-provider";
import { type CheckedInput, fieldOf, mapInput } from "../validation/inputs";

type DnsRecordArgs = DynamicArgs<DnsRecordInputs>;

/**
 * A record in a name server that takes signed updates. The state keeps the TSIG key, encrypted, as `delete` needs it.
 */
class DnsRecord extends DynamicResource<DnsRecordInputs> {
  constructor(name: string, args: DnsRecordArgs, opts: pulumi.CustomResourceOptions) {
    const inputs = { ...args, secret: pulumi.secret(args.secret as pulumi.Input<string>) };
    super("DnsRecord", name, inputs, { ...opts, additionalSecretOutputs: ["secret"] });
  }
}

/** Keeps a cluster's records by RFC 2136, in a zone that is there already. */
export function rfc2136Service(settings: CheckedInput<Rfc2136Settings>): DnsService {
  const of = <Key extends keyof Rfc2136Settings>(key: Key) => fieldOf(settings, key);
  const access = {
    server: of("server"),
    port: of("port"),
    keyName: of("keyName"),
    algorithm: of("algorithm"),
    secret: of("secret"),
  };
  return (name, { zone, ttl, records, nameServers = [] }, opts) => ({
    nameServers,
    records: records.map(({ key, name: wholeName, type, value }) => {
      const record = {
        ...access,
        zone: mapInput(settings, (own) => own.zone ?? zone),
        name: wholeName,
        type,
        value,
        ttl,
      };
      return new DnsRecord(`${name}-${key}`, record, opts);
    }),
  });
}
