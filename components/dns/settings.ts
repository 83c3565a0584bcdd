import type { z } from "zod";
import { dnsName, flag, integer, matching } from "../validation/fields";
import type { Problem } from "../validation/problems";
import { rfc2136 } from "./rfc2136-settings";
import { section, set } from "../validation/shapes";
import { ifKnown, input, plain } from "../validation/inputs";
import { recordProblems, records } from "./record-settings";

export const dnsShape = {
  zone: plain(dnsName, "the properties publicName and privateName are plain text that is made from it"),
  domain: plain(
    dnsName,
    "the properties publicName and privateName are plain text that is made from it",
  ).optional(),
  ttl: input(integer(1, 604_800)).default(300),
  nodeRecords: plain(flag, "it decides which records exist").default(true),
  existing: plain(flag, "it decides whether the zone is made").default(false),
  email: input(matching(/^[\w.+-]+@[\w.-]+$/, "write an e-mail address")).optional(),
  nameServers: input(set(dnsName, 20)).optional(),
  rfc2136: input(rfc2136).optional(),
  records: plain(records, "it decides which records exist").default([]),
};

export const dns = section(dnsShape);
export type DnsSettings = z.output<typeof dns>;

/** Leaves room for a node's name, of up to 63 characters, within DNS's 253. */
const LONGEST_DOMAIN = 189;

const isIn = (zone: string, name: string) => `.${name}`.endsWith(`.${zone}`);

export function* dnsProblems(settings: DnsSettings, hasIngress: boolean): Iterable<Problem> {
  const { zone, domain, rfc2136 } = settings;
  yield* recordProblems(settings, hasIngress);
  const serversZone = ifKnown(ifKnown(rfc2136)?.zone);
  if (serversZone && !isIn(serversZone, zone)) {
    const fix = `it does not hold ${zone}; write that zone or one above it, or remove this`;
    yield { path: ["rfc2136", "zone"], fix, restsOn: [["zone"]] };
  }
  if (domain && !isIn(zone, domain)) {
    yield {
      path: ["domain"],
      fix: `write a whole name inside the zone, such as ${domain.split(".")[0]}.${zone}`,
    };
  }
  if ((domain ?? zone).length > LONGEST_DOMAIN) {
    const fix = `nodes' names go in front of it, so at most ${LONGEST_DOMAIN} characters fit`;
    yield { path: [domain ? "domain" : "zone"], fix };
  }
}
