// Designate deletes a zone together with every record in it, other people's too. The OpenStack provider can't list
// records, so the `openstack` client is used to check first.
import { poll } from "../../runtime/poll";
import { zoneRemoval } from "../../dns/zone-removal";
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

async function client({ cloud, region }: ZoneRemovalInputs, ...words: string[]): Promise<string> {
  const options = [
    ...(cloud ? [`--os-cloud=${cloud}`] : []),
    ...(region ? [`--os-region-name=${region}`] : []),
  ];
  const { status, stdout, stderr } = await run("openstack", [...options, ...words]);
  if (status !== 0) throw new Error(`\`openstack ${words.join(" ")}\` failed: ${stderr.trim()}`);
  return stdout;
}

export const zoneRemovalProvider = zoneRemoval<ZoneRemovalInputs>({
  async recordsOf(zone) {
    const all = JSON.parse(
      await client(zone, "recordset", "list", zone.zoneId, "--format=json"),
    ) as RecordSet[];
    return all.filter(({ action }) => action !== "DELETE");
  },

  async remove(zone) {
    const isThere = async () => (await client(zone, "zone", "list", "--format=value")).includes(zone.zoneId);
    await client(zone, "zone", "delete", zone.zoneId);
    // The zone's name stays taken until Designate has finished.
    const remains = await poll(isThere, {
      until: (there) => !there,
      timeoutSeconds: LONGEST_WAIT_SECONDS,
      intervalSeconds: 2,
    });
    return remains ? "Designate has not finished deleting it" : undefined;
  },

  commandFor: ({ name }) => `openstack zone delete ${name}`,
});
