import { IPv4, IPv6 } from "ipaddr.js";
import { z } from "zod";
import { field, Refusal } from "./fields";
import { list, set } from "./shapes";
import { isOutputOrPromise, NOT_PLAIN } from "./inputs";

const IPV4_ONLY = new Refusal("the cluster's networks are IPv4 only, so write an IPv4 value");

/** An IPv4 address. */
export const address = field("write an IPv4 address, such as 10.20.0.10", (value) => {
  const bare = value.replace(/\/32$/, "");
  if (IPv6.isValid(bare)) return IPV4_ONLY;
  return IPv4.isValidFourPartDecimal(bare) ? bare : undefined;
});

/** An IPv4 range. A bare address means that address alone. */
export const cidr = field("write an IPv4 range, such as 198.51.100.0/24, or one address", (value) => {
  const [, start = "", prefix = "32"] = /^([^/\s]+)(?:\s*\/\s*(\d{1,3}))?$/.exec(value) ?? [];
  if (IPv6.isValid(start)) return IPV4_ONLY;
  if (!IPv4.isValidFourPartDecimal(start) || Number(prefix) > 32) return undefined;
  const range = `${IPv4.networkAddressFromCIDR(`${start}/${Number(prefix)}`).toString()}/${Number(prefix)}`;
  if (range.startsWith(`${start}/`)) return range;
  return new Refusal(`this could mean the whole range ${range} or the one address ${start}/32; write which`);
});

/** A list that may also be written as one line with commas. */
export function withCommas(all: z.ZodType<string[], string[]>) {
  return z.preprocess((value, context) => {
    if (isOutputOrPromise(value)) return context.addIssue({ ...NOT_PLAIN });
    return typeof value === "string" ? value.split(",").filter((part) => part.trim()) : value;
  }, all) as unknown as z.ZodType<string[], string[]>;
}

/** IPv4 ranges, whose order means nothing. */
export const cidrs = withCommas(set(cidr, 200));

/** The addresses of DNS resolvers, in the order in which they are asked. */
export const resolvers = withCommas(list(address, 5).transform((all) => [...new Set(all)]));

export const EVERYONE = "0.0.0.0/0";
