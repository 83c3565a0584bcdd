// The records that a user adds to the cluster's own.
import { IPv4, IPv6 } from "ipaddr.js";
import type { z } from "zod";
import { dnsName, field } from "../validation/fields";
import { plain } from "../validation/inputs";
import type { Problem } from "../validation/problems";
import { list, section } from "../validation/shapes";
import { apiNames, domainOf } from "./records";

const name = field("write a name, such as shop, *.shop or shop.example.org", (given) => {
  const [, wildcard = "", rest = ""] = /^(\*\.|\*$)?(.*)$/s.exec(given) ?? [];
  const clean = wildcard === "*" ? "" : dnsName.safeParse(rest).data;
  return clean === undefined ? undefined : wildcard + clean;
});

const value = field("write an IPv4 or IPv6 address, or a whole DNS name", (given) => {
  if (IPv4.isValidFourPartDecimal(given)) return given;
  if (IPv6.isValid(given)) return IPv6.parse(given).toRFC5952String();
  const target = /^[\d.]+$/.test(given) ? undefined : dnsName.safeParse(given).data;
  return target?.includes(".") ? `${target}.` : undefined;
});

export const records = list(
  section({
    name: plain(name, "it names the record's resource"),
    value: plain(value, "it decides the record's type, which names its resource").optional(),
  }),
  500,
);

export type RecordSettings = z.output<typeof records>[number];

interface Zone {
  zone: string;
  domain?: string;
  records: RecordSettings[];
}

/** A name that does not end in the zone's is relative to the cluster's domain. Without a value, it is the ingress's. */
export function plannedRecord(settings: Omit<Zone, "records">, record: RecordSettings) {
  const isWhole = `.${record.name}`.endsWith(`.${settings.zone}`);
  const { value = "" } = record;
  const type = value.includes(":") ? "AAAA" : value.endsWith(".") ? "CNAME" : "A";
  return {
    name: isWhole ? record.name : `${record.name}.${domainOf(settings)}`,
    type,
    value: record.value,
  } as const;
}

/** Paths start inside `dns`. */
export function* recordProblems(settings: Zone, hasIngress: boolean): Iterable<Problem> {
  const domain = domainOf(settings);
  const own = [
    ...Object.values(apiNames(domain)),
    ...(hasIngress ? [`ingress.${domain}`, `*.apps.${domain}`] : []),
  ];
  const types = new Map<string, string[]>();
  for (const [index, record] of settings.records.entries()) {
    const { name, type, value } = plannedRecord(settings, record);
    const earlier = types.get(name) ?? [];
    types.set(name, [...earlier, type]);
    const problem = (key: string, fix: string) => ({ path: ["records", index, key], fix });
    if (!value && !hasIngress)
      yield problem(
        "value",
        "the cluster has no ingress for the name to lead to; write an address or a name",
      );
    if (own.includes(name)) yield problem("name", "the stack keeps this record itself; choose another name");
    else if (earlier.includes(type) || (earlier.length > 0 && [type, ...earlier].includes("CNAME"))) {
      yield problem(
        "name",
        "another record has this name; a name takes one IPv4 and one IPv6 address, or one other name",
      );
    } else if (type === "CNAME" && name === settings.zone)
      yield problem("value", "a zone's own name can't be an alias; write an address");
  }
}
