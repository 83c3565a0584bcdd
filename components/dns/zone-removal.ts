// Deletes a zone that the stack has made, in its provider's place, unless others have records in it.
import { someOf } from "../model/wording";
import { changedKeys, type Provider } from "../runtime/provider";

/** How one cloud's zones are listed and deleted. */
export interface ZoneService<Zone> {
  recordsOf(zone: Zone): Promise<{ name: string; type: string }[]>;
  /** Returns the reason if the zone is still there afterwards. */
  remove(zone: Zone): Promise<string | undefined>;
  /** The command with which a person deletes the zone. */
  commandFor(zone: Zone): string;
}

const MOST_NAMED = 5;

const bare = (name: string) => name.replace(/\.$/, "");

export function zoneRemoval<Zone extends { name: string }>(service: ZoneService<Zone>): Provider<Zone> {
  // The stack's own records are deleted by now, and the zone's SOA and NS records are the cloud's.
  async function removeIfEmpty(zone: Zone): Promise<string | undefined> {
    const others = (await service.recordsOf(zone))
      .filter(({ name, type }) => !(bare(name) === bare(zone.name) && ["SOA", "NS"].includes(type)))
      .map(({ name, type }) => `${name} ${type}`);
    return others.length > 0
      ? `it holds records that the stack did not make: ${someOf(others, MOST_NAMED)}`
      : service.remove(zone);
  }

  return {
    create: async (zone) => ({ id: "removal", outs: zone }),
    diff: async (_id, olds, news) => {
      const keys = Object.keys({ ...olds, ...news }).filter((key) => !key.startsWith("__")) as (keyof Zone &
        string)[];
      return { changes: changedKeys(olds, news, keys).length > 0 };
    },
    update: async (_id, _olds, news) => ({ outs: news }),

    async delete(_id, zone) {
      const why = await removeIfEmpty(zone).catch(
        ({ message }: Error) => `the stack could not check and delete it (${message})`,
      );
      if (!why) return;
      console.warn(
        `warning: The zone ${zone.name} stays, as ${why}. To use it again, set dns.existing to true. ` +
          `To delete it with all its records, run \`${service.commandFor(zone)}\`.`,
      );
    },
  };
}
