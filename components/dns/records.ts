import type { Input } from "@pulumi/pulumi";

export interface PlannedRecord {
  /** Names the record in the state, and is known in every preview. */
  key: string;
  /** Without the domain. */
  host: Input<string>;
  type: "A" | "CNAME";
  /** An address, or a whole name with its final dot. */
  value: Input<string>;
}

export interface NamedAddresses {
  apiAddress: Input<string>;
  internalApiAddress?: Input<string>;
  ingressAddress?: Input<string>;
  nodes: { group: string; number: number; name: Input<string>; address: Input<string> }[];
}

export function domainOf({ zone, domain = zone }: { zone: string; domain?: string }): string {
  return domain;
}

export function apiNames(domain: string) {
  return { publicName: `api.${domain}`, privateName: `api-int.${domain}` };
}

/** A cluster's records, for any kind of name server. */
export function dnsRecords(domain: string, addresses: NamedAddresses): PlannedRecord[] {
  const { apiAddress, internalApiAddress = apiAddress, ingressAddress, nodes } = addresses;
  const a = (key: string, value: Input<string>, host: Input<string> = key): PlannedRecord => ({
    key,
    host,
    type: "A",
    value,
  });
  const apps: PlannedRecord = { key: "apps", host: "*.apps", type: "CNAME", value: `ingress.${domain}.` };
  return [
    a("api", apiAddress),
    a("api-int", internalApiAddress),
    ...(ingressAddress ? [a("ingress", ingressAddress), apps] : []),
    ...nodes.map(({ group, number, name, address }) => a(`${group}-${number}`, address, name)),
  ];
}
