import type { z } from "zod";
import { dnsName, flag, integer, matching } from "../validation/fields";
import type { Problem } from "../validation/problems";
import { rfc2136 } from "./rfc2136-settings";
import { section, set } from "../validation/shapes";

export const dnsShape = {
  /** The zone that holds the records. It can't change. */
  zone: dnsName,
  /** Where in the zone the names go, as in `api.<domain>`: a whole name of at most 189 characters. It can't change. Default: the zone itself. */
  domain: dnsName.optional(),
  /** In seconds, up to 604,800. Default: 300. */
  ttl: integer(1, 604_800).default(300),
  /** Whether each node gets a record. Replaces nothing. Default: true. */
  nodeRecords: flag.default(true),
  /** Designate: the zone is there already, and stays after `destroy` even if it is empty. It can't change. Default: false. */
  existing: flag.default(false),
  /** Designate: a new zone's contact. Default: `hostmaster@<zone>`. */
  email: matching(/^[\w.+-]+@[\w.-]+$/, "write an e-mail address").optional(),
  /** The zone's name servers, for the output alone. Default: those that Designate reports. */
  nameServers: set(dnsName, 20).optional(),
  /** A name server of one's own that takes signed updates. Default: Designate, which libvirt does not have. */
  rfc2136: rfc2136.optional(),
};

export const dns = section(dnsShape);
export type DnsSettings = z.output<typeof dns>;

/** Leaves room for a node's name, of up to 63 characters, within DNS's 253. */
const LONGEST_DOMAIN = 189;

const isIn = (zone: string, name: string) => `.${name}`.endsWith(`.${zone}`);

export function* dnsProblems({ zone, domain, rfc2136 }: DnsSettings): Iterable<Problem> {
  if (rfc2136?.zone && !isIn(rfc2136.zone, zone)) {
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
