// Finds orphans on STACKIT. Its provider records nothing of a resource whose creation fails while it waits.
import { isDeepStrictEqual } from "node:util";
import { quoteIfNeeded } from "../../model/shell";
import { STACKIT } from "../../review/backends/stackit";
import type { Preview } from "../../review/preview";
import { type Resource, titleOf } from "../../review/stack";
import { hasUnknowns } from "../../runtime/unknown";
import {
  balancerUrl,
  callApi,
  callOf,
  dnsUrl,
  iaasUrl,
  listBalancers,
  listInDns,
  placeOf,
} from "../../stackit/cloud/client";
import { earliestOrphanTime } from "./orphans";

type Row = Record<string, unknown>;

interface StackitKind {
  noun: string;
  /** The list's URL. A resource's own is that with its id after a slash. */
  url(inputs: Row): string;
  list?(url: string, inputs: Row): Promise<Row[]>;
  /** Default: whether the names are equal. */
  matches?(row: Row, inputs: Row): boolean;
  /** Whether the cloud goes on deleting after it has answered, so that the script has to wait. */
  isSlow?: boolean;
}

const inIaas = (
  noun: string,
  path: (inputs: Row) => string,
  more: Partial<StackitKind> = {},
): StackitKind => ({
  noun,
  url: (inputs) => iaasUrl(placeOf(inputs), path(inputs)),
  ...more,
});

const ruleOf = (rule: Row) => {
  const { protocol, first, last, range } = STACKIT.read(rule);
  const numbers = [(rule.protocol as Row | undefined)?.number, protocol].map(String);
  return { numbers, rest: JSON.stringify([rule.direction, first, last, range, rule.remoteSecurityGroupId]) };
};

/** In the order in which they can be deleted. */
const KINDS: Record<string, StackitKind> = {
  DnsRecordSet: {
    noun: "record",
    url: (inputs) => dnsUrl(placeOf(inputs), `zones/${inputs.zoneId}/rrsets`),
    list: (url) => listInDns(url, "rrSets"),
    matches: ({ name, type }, inputs) => name === `${inputs.name}.` && type === inputs.type,
  },
  DnsZone: {
    noun: "zone",
    url: (inputs) => dnsUrl(placeOf(inputs), "zones"),
    list: (url) => listInDns(url, "zones"),
    // A zone that an earlier `destroy` has kept holds other people's records, beside its own SOA and NS.
    matches: ({ dnsName, recordCount }, inputs) => dnsName === inputs.dnsName && Number(recordCount) <= 3,
  },
  Loadbalancer: {
    noun: "load balancer",
    url: (inputs) => balancerUrl(placeOf(inputs), "load-balancers"),
    list: async (_url, inputs) =>
      (await listBalancers(placeOf(inputs))).map((row) => ({ ...row, id: row.name })),
    isSlow: true,
  },
  ServerVolumeAttach: inIaas("attachment", ({ serverId }) => `servers/${serverId}/volume-attachments`, {
    matches: ({ volumeId }, inputs) => volumeId === inputs.volumeId,
    isSlow: true,
  }),
  Server: inIaas("server", () => "servers", { isSlow: true }),
  Volume: inIaas("volume", () => "volumes", { isSlow: true }),
  AffinityGroup: inIaas("affinity group", () => "affinity-groups"),
  PublicIp: inIaas("public address", () => "public-ips", {
    matches: ({ labels }, inputs) => isDeepStrictEqual(labels, inputs.labels),
  }),
  NetworkInterface: inIaas("interface", ({ networkId }) => `networks/${networkId}/nics`),
  SecurityGroupRule: inIaas("rule", ({ securityGroupId }) => `security-groups/${securityGroupId}/rules`, {
    matches(row, inputs) {
      const [found, wanted] = [ruleOf(row), ruleOf(inputs)];
      return found.rest === wanted.rest && found.numbers.includes(`${wanted.numbers[1]}`);
    },
  }),
  SecurityGroup: inIaas("security group", () => "security-groups"),
  Network: inIaas("network", () => "networks", { isSlow: true }),
};

const command = (method: string, url: string) =>
  ["stackit", ...callOf(method, url)].map(quoteIfNeeded).join(" ");

/** The script's lines for STACKIT's orphans. `lastSuccess` is when the last successful `up` ended. */
export async function stackitRecovery(preview: Preview, lastSuccess: number): Promise<string[]> {
  const { before, changes } = preview;
  const since = earliestOrphanTime(preview, lastSuccess);
  // A resource's id in the state is a list, whose last entry is its id in the API.
  const held = new Set(before.resources.map(({ kind, id }) => `${kind} ${id?.split(",").at(-1)}`));
  const lists = new Map<string, Promise<Row[]>>();
  const rowsAt = ({ list }: StackitKind, url: string, { inputs }: Resource) => {
    const rows =
      lists.get(url) ??
      list?.(url, inputs) ??
      callApi<{ items: Row[] }>("GET", url).then(({ items }) => items);
    lists.set(url, rows);
    return rows;
  };

  const lines: string[] = [];
  for (const [name, kind] of Object.entries(KINDS)) {
    const { noun, isSlow, matches = (row: Row, inputs: Row) => row.name === inputs.name } = kind;
    const wanted = changes.filter(
      ({ action, resource }) => action === "create" && resource.kind === `stackit.${name}`,
    );
    for (const { resource } of wanted) {
      const { projectId, zoneId, networkId, securityGroupId, serverId } = resource.inputs;
      // What is not known yet belongs to a resource that does not exist.
      if (hasUnknowns([projectId, zoneId, networkId, securityGroupId, serverId])) continue;
      const url = kind.url(resource.inputs);
      for (const row of await rowsAt(kind, url, resource)) {
        const id = `${row.id ?? row.volumeId}`;
        if (!matches(row, resource.inputs) || held.has(`${resource.kind} ${id}`)) continue;
        const what = `# The ${noun} ${titleOf(resource)} (${id})`.replaceAll(/\s/g, " ");
        if (Date.parse(`${row.createdAt ?? row.creationStarted}`) < since) {
          lines.push(`${what} is older than the runs that failed, and is left alone.`);
          continue;
        }
        const own = `${url}/${id}`;
        lines.push(`${what} is not in the state.`, command("DELETE", own));
        if (isSlow) lines.push(`while ${command("GET", own)} >/dev/null 2>&1; do sleep 5; done`);
      }
    }
  }
  return lines;
}
