import { changedKeys, hasUnknowns, type Provider } from "../runtime/provider";
import { add, remove, requireFree, requireValues, type ResourceRecord, type SignedZone } from "./nsupdate";
import { lookUp, sendUpdate } from "./name-server";

export type DnsRecordInputs = SignedZone & ResourceRecord;

const IDENTITY = ["zone", "name", "type"] as const;
const ACCESS = ["server", "port", "keyName", "algorithm", "secret"] as const;

/** The record as the server has it now, with all values of its name and type. Returns nothing if the record is gone. */
async function find(record: DnsRecordInputs) {
  const answers = (await lookUp(record, record.name, record.type)).filter(({ type }) => type === record.type);
  const own = answers.find(({ value }) => value === record.value);
  const values = answers.map(({ value }) => value);
  // A query's answer may come from a wildcard. Only an update's prerequisite shows that the name itself has the
  // record.
  return own && (await sendUpdate(record, requireValues(record, values))) ? { ...own, values } : undefined;
}

async function conflictError(record: DnsRecordInputs): Promise<Error> {
  const answers = await lookUp(record, record.name, record.type === "CNAME" ? "ANY" : record.type);
  const others = answers.map(({ type, value }) => `${type} ${value}`).join(", ");
  return new Error(
    `${record.name} already has a record that is not in this stack's state (${others}), and it is left as ` +
      "it is. Delete it on the name server if nothing needs it, or give the cluster another dns.domain.",
  );
}

async function claim(record: DnsRecordInputs, ...steps: string[]): Promise<void> {
  if (!(await sendUpdate(record, [...requireFree(record), ...steps]))) throw await conflictError(record);
}

/** Sends the prerequisites without a change, so that a wrong key or a name that is taken already stops the preview. */
async function dryRun(record: DnsRecordInputs): Promise<void> {
  await lookUp(record, record.name, record.type);
  await claim(record);
}

/** Manages one value of one name. Any other value of that name belongs to someone else, and is never changed. */
export const dnsRecordProvider: Provider<DnsRecordInputs> = {
  async check(olds, news) {
    const isNew = olds.name === undefined;
    try {
      if (isNew && !hasUnknowns([...IDENTITY, ...ACCESS].map((key) => news[key]))) await dryRun(news);
      return { inputs: news };
    } catch (error) {
      return { inputs: news, failures: [{ property: "", reason: (error as Error).message }] };
    }
  },

  async diff(_id, olds, news) {
    const replaces = changedKeys(olds, news, IDENTITY);
    const updates = changedKeys(olds, news, [...ACCESS, "value", "ttl"]);
    return { changes: replaces.length + updates.length > 0, replaces };
  },

  async create(record) {
    await claim(record, add(record));
    return { id: `${record.name}/${record.type}`, outs: record };
  },

  async read(id, record) {
    const found = record && (await find(record));
    return found ? { id, props: { ...record, ttl: found.ttl } } : { id: "" };
  },

  async update(_id, olds, news) {
    // The old record is looked up with the new TSIG key, as the server may no longer know the old key.
    const before = { ...news, value: olds.value };
    const found = await find(before);
    if (!found) {
      await claim(news, add(news));
      return { outs: news };
    }
    const takesAnothers = news.value !== before.value && found.values.includes(news.value);
    const swap = [...requireValues(before, found.values), remove(before), add(news)];
    if (takesAnothers || !(await sendUpdate(news, swap))) throw await conflictError(news);
    return { outs: news };
  },

  async delete(_id, record) {
    await sendUpdate(record, [remove(record)]);
  },
};
