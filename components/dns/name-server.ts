// Talks to a name server through BIND's own clients.
import { run } from "../runtime/run";
import { renderQuery, renderUpdate, type SignedZone } from "./nsupdate";

export interface Answer {
  type: string;
  value: string;
  ttl: number;
}

const UNMET_PREREQUISITE = /^update failed: (YXDOMAIN|YXRRSET|NXDOMAIN|NXRRSET)$/m;

async function runClient(program: string, args: string[], input: string) {
  const { status, stdout, stderr } = await run(program, args, { input, timeoutSeconds: 90 }).catch(
    (error: Error) => {
      throw new Error(`${error.message}. It comes with bind9-dnsutils on Debian, and bind-utils elsewhere.`);
    },
  );
  return { ok: status === 0, said: stderr + stdout };
}

function explain({ server, port, zone, keyName, algorithm, secret }: SignedZone, said: string): Error {
  const cause = (text: string) => new Error(`The name server ${server}, port ${port}, ${text}`);
  const tsig = /BADKEY|BADSIG|BADTIME|tsig indicates error|tsig verify failure|clocks are unsync/.exec(said);
  if (tsig || said.includes("NOTAUTH")) {
    return cause(
      `did not accept the key ${keyName} (${algorithm}) for the zone ${zone}. Check keyName, algorithm and ` +
        "secret in dns.rfc2136, that the server holds this very zone, and that its clock is within " +
        "5 minutes of this machine's.",
    );
  }
  if (said.includes("REFUSED")) {
    return cause(
      `refused the request. Check that it is the primary server of the zone ${zone}, and that it lets the ` +
        `key ${keyName} query the zone and update A, AAAA and CNAME records.`,
    );
  }
  const [firstLine] =
    said.replaceAll(secret, "[secret]").match(/status: \w+|^(?!;; (Got|->>))\W*\w.*/m) ?? [];
  return cause(`failed or did not answer over TCP: ${firstLine?.replace(/^\W+/, "") ?? "no reply in time"}`);
}

/** Sends one signed update. Returns false, with nothing changed, if one of its prerequisites is not met. */
export async function sendUpdate(zone: SignedZone, steps: string[]): Promise<boolean> {
  const { ok, said } = await runClient("nsupdate", ["-v", "-t", "30"], renderUpdate(zone, steps));
  if (ok || UNMET_PREREQUISITE.test(said)) return ok;
  throw explain(zone, said);
}

/**
 * What the server answers for a name, which may come from a wildcard. No answer is an error, and never means "no
 * record".
 */
export async function lookUp(zone: SignedZone, name: string, type: string): Promise<Answer[]> {
  const { ok, said } = await runClient("dig", ["-f", "-"], renderQuery(zone, name, type));
  if (!ok || !/status: (NOERROR|NXDOMAIN)/.test(said) || said.includes("Couldn't verify signature")) {
    throw explain(zone, said);
  }
  if (!/^;; flags:[^;]* aa/m.test(said)) {
    throw new Error(
      `The name server ${zone.server} does not answer for ${name} itself. Name the zone's primary server in ` +
        "dns.rfc2136.server, and in dns.rfc2136.zone the zone that holds the name, not one that delegates it.",
    );
  }
  return [...said.matchAll(/^([^;\s]+)\s+(\d+)\s+IN\s+(\w+)\s+(.+)$/gm)]
    .filter(([, owner]) => owner?.toLowerCase() === `${name}.`)
    .map(([, , ttl, type = "", value = ""]) => ({ type, value: value.toLowerCase(), ttl: Number(ttl) }));
}
