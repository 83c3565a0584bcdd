import { createHash } from "node:crypto";
import type { Provider } from "../../core/provider";
import type { Admissions } from "../../plan/libvirt-network";
import { filterXml } from "../../render/libvirt-xml";
import { diffOf, GONE, seen } from "./lifecycle";
import { type OnHost, Virsh } from "./virsh";

export interface FilterInputs extends OnHost {
  /** Holds the stack's mark. */
  name: string;
  admissions: Admissions;
  /** Always true as an input, so that `up` restores what `refresh` found edited. */
  intact: boolean;
}

export interface FilterOutputs extends FilterInputs {
  /** Of the XML as libvirt gave it back, which is not as it was sent. */
  fingerprint: string;
}

async function uuidOf(virsh: Virsh, name: string): Promise<string | undefined> {
  const rows = (await virsh.lines("nwfilter-list")).map((row) => row.split(/\s+/));
  return rows.find((row) => row[1] === name)?.[0];
}

async function fingerprintOf(virsh: Virsh, name: string): Promise<string> {
  const { rule = [] } = await virsh.xml<{ rule?: unknown[] }>("nwfilter-dumpxml", name);
  return createHash("sha256").update(JSON.stringify(rule)).digest("hex");
}

/** libvirt applies a new definition to the running domains at once. */
async function define(virsh: Virsh, inputs: FilterInputs, uuid?: string): Promise<FilterOutputs> {
  await virsh.send(filterXml(inputs.name, inputs.admissions, uuid), "nwfilter-define");
  return { ...inputs, fingerprint: await fingerprintOf(virsh, inputs.name) };
}

export const filterProvider: Provider<FilterInputs, FilterOutputs> = {
  diff: diffOf<FilterInputs>(["uri", "admissions", "intact"]),

  async create(inputs) {
    const virsh = new Virsh(inputs.uri);
    return { id: inputs.name, outs: await define(virsh, inputs, await uuidOf(virsh, inputs.name)) };
  },

  async read(name, { fingerprint, ...olds }: FilterOutputs) {
    const virsh = new Virsh(olds.uri);
    if (!(await uuidOf(virsh, name))) return GONE;
    const inputs = { ...olds, intact: (await fingerprintOf(virsh, name)) === fingerprint };
    return { ...seen(name, inputs), props: { ...inputs, fingerprint } };
  },

  async update(name, _olds, news) {
    const virsh = new Virsh(news.uri);
    const uuid = await uuidOf(virsh, name);
    if (!uuid) throw virsh.missing(`The network filter ${name}`);
    return { outs: await define(virsh, news, uuid) };
  },

  async delete(name, { uri }) {
    const virsh = new Virsh(uri);
    if (await uuidOf(virsh, name)) await virsh.run("nwfilter-undefine", name);
  },
};
