import { IPv4, IPv6 } from "ipaddr.js";
import type { z } from "zod";
import { choice, dnsName, field, port, Refusal } from "../validation/fields";
import { input } from "../validation/inputs";
import { secretSection } from "../validation/shapes";

const server = field("write the server's address or host name, such as ns1.example.org", (value) => {
  const bare = value.replace(/^\[(.*)\]$/, "$1");
  if (IPv4.isValidFourPartDecimal(bare) || IPv6.isValid(bare)) return bare;
  if (/[:# ]\d+$/.test(value)) return new Refusal("write the server alone here, and its port in port");
  return /^[\d.]+$/.test(value) ? undefined : dnsName.safeParse(value).data;
});

/**
 * Messages never show the key's name, as people easily mix it up with the secret, or give both together as for
 * `nsupdate -y`.
 */
const keyName = field(
  "write the key's name alone, as the server knows it, such as cluster-key",
  (value) => {
    const name = value.toLowerCase().replace(/\.$/, "");
    return name.length <= 253 && name.split(".").every((part) => /^[\w-]{1,63}$/.test(part))
      ? name
      : undefined;
  },
  { secret: true },
);

const keySecret = field(
  "write the base64 text that stands between the quotes after `secret` in the key's file",
  (value) => {
    // BIND's tools break a long secret with spaces.
    const text = value.replace(/\s/g, "");
    return text !== "" && Buffer.from(text, "base64").toString("base64") === text ? text : undefined;
  },
  { secret: true },
);

const algorithms = ["hmac-sha256", "hmac-sha384", "hmac-sha512", "hmac-sha224", "hmac-sha1", "hmac-md5"];

export const rfc2136 = secretSection({
  server: input(server),
  port: input(port).default(53),
  zone: input(dnsName).optional(),
  keyName: input(keyName),
  algorithm: input(choice(algorithms)).default("hmac-sha256"),
  secret: input(keySecret),
});

export type Rfc2136Settings = z.output<typeof rfc2136>;
