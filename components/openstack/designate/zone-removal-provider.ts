// Designate deletes a zone together with every record in it, other people's too. The OpenStack provider can't list
// records, so the `openstack` client is used to check first.
import { poll } from "../../runtime/poll";
import { changedKeys, type Provider } from "../../runtime/provider";
import { run } from "../../runtime/run";

export interface ZoneRemovalInputs {
  zoneId: string;
  /** The zone's name, with its final dot. */
  name: string;
  /** The OpenStack provider's cloud and region. Without them, the client takes both from the environment. */
  cloud?: string;
  region?: string;
}

interface RecordSet {
  name: string;
  type: string;
  action: string;
}

const LONGEST_WAIT_SECONDS = 600;
const MOST_NAMED = 5;

async function client({ cloud, region }: ZoneRemovalInputs, ...words: string[]): Promise<string> {
  const options = [
    ...(cloud ? [`--os-cloud=${cloud}`] : []),
    ...(region ? [`--os-region-name=${region}`] : []),
  ];
  const { status, stdout, stderr } = await run("openstack", [...options, ...words]);
  if (status !== 0) throw new Error(`\`openstack ${words.join(" ")}\` failed: ${stderr.trim()}`);
  return stdout;
}

/**
 * The records that others have made. The stack's own are deleted by now, and the zone's SOA and NS records are
 * Designate's.
 */
async function othersRecords(zone: ZoneRemovalInputs): Promise<string[]> {
  const all = JSON.parse(
    await client(zone, "recordset", "list", zone.zoneId, "--format=json"),
  ) as RecordSet[];
  return all
    .filter(
      ({ name, type, action }) =>
        action !== "DELETE" && !(name === zone.name && ["SOA", "NS"].includes(type)),
    )
    .map(({ name, type }) => `${name} ${type}`);
}

/** Deletes the zone unless it holds others' records. Returns the reason if the zone stays. */
async function removeIfEmpty(zone: ZoneRemovalInputs): Promise<string | undefined> {
  const isThere = async () => (await client(zone, "zone", "list", "--format=value")).includes(zone.zoneId);
  const others = await othersRecords(zone);
  if (others.length > 0) {
    const more = others.length > MOST_NAMED ? ` and ${others.length - MOST_NAMED} more` : "";
    return `it holds records that the stack did not make: ${others.slice(0, MOST_NAMED).join(", ")}${more}`;
  }
  await client(zone, "zone", "delete", zone.zoneId);
  // The zone's name stays taken until Designate has finished.
  const remains = await poll(isThere, {
    until: (there) => !there,
    timeoutSeconds: LONGEST_WAIT_SECONDS,
    intervalSeconds: 2,
  });
  return remains ? "Designate has not finished deleting it" : undefined;
}

/** Deletes the stack's zone in the provider's place, unless others have records in it. */
export const zoneRemovalProvider: Provider<ZoneRemovalInputs> = {
  create: async (zone) => ({ id: "removal", outs: zone }),
  diff: async (_id, olds, news) => ({
    changes: changedKeys(olds, news, ["zoneId", "name", "cloud", "region"]).length > 0,
  }),
  update: async (_id, _olds, news) => ({ outs: news }),

  async delete(_id, zone) {
    const why = await removeIfEmpty(zone).catch(
      ({ message }: Error) => `the stack could not check and delete it (${message})`,
    );
    if (!why) return;
    console.warn(
      `warning: The zone ${zone.name} stays, as ${why}. To use it again, set dns.existing to true. ` +
        `To delete it with all its records, run \`openstack zone delete ${zone.name}\`.`,
    );
  },
};
