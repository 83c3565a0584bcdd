import type { Input } from "@pulumi/pulumi";
import { type CheckedInput, mapInput } from "../validation/inputs";

export interface PlannedRecord {
  /** Names the record in the state, and is known in every preview. */
  key: string;
  /** The whole name, without its final dot. */
  name: Input<string>;
  type: "A" | "AAAA" | "CNAME";
  /** An address, or a whole name with its final dot. */
  value: Input<string>;
}

export interface NamedAddresses {
  apiAddress?: Input<string>;
  internalApiAddress?: Input<string>;
  ingressAddress?: Input<string>;
  nodes: { group: string; number: number; name: CheckedInput<string>; address: Input<string> }[];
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
  const a = (key: string, value: Input<string>, name: Input<string> = `${key}.${domain}`): PlannedRecord => ({
    key,
    name,
    type: "A",
    value,
  });
  const apps: PlannedRecord = {
    key: "apps",
    name: `*.apps.${domain}`,
    type: "CNAME",
    value: `ingress.${domain}.`,
  };
  // An adopted server's name may be a whole DNS name, or hold what a host name can't.
  const nameOf = (node: string) =>
    `${node.replace(/\..*/s, "").replaceAll("_", "-").toLowerCase()}.${domain}`;
  return [
    ...(apiAddress && internalApiAddress ? [a("api", apiAddress), a("api-int", internalApiAddress)] : []),
    ...(ingressAddress ? [a("ingress", ingressAddress), apps] : []),
    ...nodes.map(({ group, number, name, address }) =>
      a(`${group}-${number}`, address, mapInput(name, nameOf) as Input<string>),
    ),
  ];
}
