// What `nsupdate` and `dig` read on their standard input, which keeps the key out of the process list.

/** A zone, its server, and the key that signs for it. */
export interface SignedZone {
  server: string;
  port: number;
  zone: string;
  keyName: string;
  algorithm: string;
  secret: string;
}

export interface ResourceRecord {
  /** The whole name, without its final dot. */
  name: string;
  type: "A" | "AAAA" | "CNAME";
  value: string;
  ttl: number;
}

/**
 * Neither `nsupdate` nor `dig` has quoting that works in every position, so a word that would need quotes is refused.
 */
function line(...words: (string | number)[]): string {
  if (words.every((word) => /^[\w.:%*@+/=-]+$/.test(`${word}`))) return `${words.join(" ")}\n`;
  throw new Error("A DNS name, value or key holds a space or a character that DNS updates can't carry.");
}

/** Fails the update if the name has a record that this one would join, replace or be hidden by. */
export function requireFree({ name, type }: Pick<ResourceRecord, "name" | "type">): string[] {
  if (type === "CNAME") return [line("prereq", "nxdomain", `${name}.`)];
  // CNAME is checked too: asked to add an address to a name with a CNAME, a server reports success and writes
  // nothing.
  return [type, "CNAME"].map((each) => line("prereq", "nxrrset", `${name}.`, each));
}

/** Fails the update unless the name itself has exactly these values. A wildcard does not count. */
export function requireValues({ name, type }: ResourceRecord, values: string[]): string[] {
  return values.map((value) => line("prereq", "yxrrset", `${name}.`, type, value));
}

export function add({ name, ttl, type, value }: ResourceRecord): string {
  return line("update", "add", `${name}.`, ttl, type, value);
}

/** Takes this one value away, and leaves any other that the name has. */
export function remove({ name, type, value }: ResourceRecord): string {
  return line("update", "delete", `${name}.`, type, value);
}

/** One message, which the server applies as a whole or not at all. */
export function renderUpdate(zone: SignedZone, steps: string[]): string {
  return [
    line("server", zone.server, zone.port),
    line("zone", `${zone.zone}.`),
    line("key", `${zone.algorithm}:${zone.keyName}`, zone.secret),
    ...steps,
    line("send"),
  ].join("");
}

/** The input for `dig -f -`. The query is signed, as the key may decide which view of the zone answers. */
export function renderQuery(zone: SignedZone, name: string, type: string): string {
  const key = `${zone.algorithm}:${zone.keyName}:${zone.secret}`;
  const options = [
    "+tcp",
    "+norecurse",
    "+time=15",
    "+tries=1",
    "+noshort",
    "+noall",
    "+comments",
    "+answer",
  ];
  return line("-q", `${name}.`, "-t", type, `@${zone.server}`, "-p", zone.port, "-y", key, ...options);
}
