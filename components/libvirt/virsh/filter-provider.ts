import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Provider } from "../../runtime/provider";
import { overlap } from "../../model/cidr";
import { addressOf, macOf } from "../plan/addresses";
import type { FilteredMachine, FilterPlan } from "../plan/filter";
import { filterXml, withoutLeaving } from "../render/filter";
import { bridgeNetfilterFault, requireBridgeNetfilter } from "./bridge-netfilter";
import { allDomains, type DomainDefinition } from "./domain-definition";
import { HostView } from "./host-view";
import { diffOf, GONE, readResult } from "./lifecycle";
import { describeNetwork, rangesOf } from "./network-definition";
import { isOurs } from "./ownership";
import { type OnHost, rootOf, Virsh } from "./virsh";

export interface FilterInputs extends OnHost {
  /** The filter's name, which includes the stack's owner id. */
  name: string;
  plan: FilterPlan;
  /** Always true as an input, so that `up` restores what `refresh` found edited, or says why it can't. */
  intact: boolean;
}

export interface FilterOutputs extends FilterInputs {
  /** A digest of the rules as libvirt returns them. libvirt rewrites the XML, so what was sent can't be compared. */
  fingerprint: string;
  closedNetworks?: string[];
}

async function uuidOf(virsh: Virsh, name: string): Promise<string | undefined> {
  const rows = (await virsh.lines("nwfilter-list")).map((row) => row.split(/\s+/));
  return rows.find((row) => row[1] === name)?.[0];
}

async function fingerprintOf(virsh: Virsh, name: string): Promise<string> {
  const lasting = withoutLeaving(await virsh.run("nwfilter-dumpxml", name));
  const { rule = [] } = rootOf<{ rule?: unknown[] }>(lasting);
  return createHash("sha256").update(JSON.stringify(rule)).digest("hex");
}

/**
 * The stack's machines that have left the plan, but still run. They keep their access until Pulumi deletes them at
 * the end of the run, as a node needs the others in order to be drained and to leave etcd.
 */
function leavingMachines(unplanned: DomainDefinition[], ownerId: string): FilteredMachine[] {
  return unplanned
    .filter((domain) => isOurs(domain, ownerId))
    .flatMap(({ name, metadata, devices }) => {
      const { group = "", role = "" } = metadata?.["kf:owner"] ?? {};
      const [own] = devices.interface ?? [];
      return own ? [{ domain: name, address: addressOf(own.mac.address), group, role }] : [];
    });
}

/**
 * Refuses an address that another stack's machine has. A bridge keeps no list of addresses, but that machine's MAC
 * contains its own.
 */
function requireFreeAddresses(unplanned: DomainDefinition[], { mark: ownerId, plan }: FilterInputs): void {
  for (const { name, devices } of unplanned.filter((domain) => !isOurs(domain, ownerId))) {
    const macs = (devices.interface ?? []).map(({ mac }) => mac.address);
    const rival = plan.machines.find(({ address }) => macs.includes(macOf(address)));
    if (!rival) continue;
    throw new Error(
      `${rival.domain} can't have ${rival.address}, as the domain ${name}, which this stack did not make, has that ` +
        "address. Choose other addresses with firstAddress and libvirt.virtualAddress. In a new stack, run " +
        "`pulumi destroy` first.",
    );
  }
}

/** The ranges of the host's running networks that take no connections from outside. */
async function closedNetworksOn(virsh: Virsh, { virtualAddress, podCidr }: FilterPlan): Promise<string[]> {
  const names = await virsh.lines("net-list", "--name");
  const networks = await Promise.all(names.map((name) => describeNetwork(virsh, name, "live")));
  const own = [`${virtualAddress}/32`, ...(podCidr ? [podCidr] : [])];
  return networks
    .filter(({ forward }) => (forward?.mode ?? "nat") === "nat")
    .flatMap((network) => rangesOf(network).map(({ cidr }) => cidr))
    .filter((cidr) => !own.some((each) => overlap(each, cidr)))
    .sort();
}

/** libvirt applies a new definition to the running domains at once. */
async function define(virsh: Virsh, inputs: FilterInputs, uuid?: string): Promise<FilterOutputs> {
  await requireBridgeNetfilter(virsh);
  const unplanned = await allDomains(virsh, new Set(inputs.plan.machines.map(({ domain }) => domain)));
  requireFreeAddresses(unplanned, inputs);
  const leaving = uuid ? leavingMachines(unplanned, inputs.mark) : [];
  const closedNetworks = await closedNetworksOn(virsh, inputs.plan);
  await virsh.send(filterXml(inputs.name, inputs.plan, { leaving, closedNetworks }, uuid), "nwfilter-define");
  return { ...inputs, closedNetworks, fingerprint: await fingerprintOf(virsh, inputs.name) };
}

/** Machines are deleted in parallel, and each deletion rewrites the whole filter. */
const withLock = pLimit(1);

/** Takes out the rules that the filter kept for a machine that is now deleted. */
export function releaseFromFilter(virsh: Virsh, filter: string, mac: string): Promise<void> {
  return withLock(async () => {
    if (!(await uuidOf(virsh, filter))) return;
    const before = await virsh.run("nwfilter-dumpxml", filter);
    const after = withoutLeaving(before, addressOf(mac));
    if (after !== before) await virsh.send(after, "nwfilter-define");
  });
}

export const filterProvider: Provider<FilterInputs, FilterOutputs> = {
  diff: diffOf<FilterInputs>(["uri", "plan", "intact"]),

  async create(inputs) {
    const virsh = new Virsh(inputs.uri);
    return { id: inputs.name, outs: await define(virsh, inputs, await uuidOf(virsh, inputs.name)) };
  },

  async read(name, { fingerprint, closedNetworks, ...olds }: FilterOutputs) {
    const virsh = HostView.of(olds);
    if (!(await uuidOf(virsh, name))) return GONE;
    const intact =
      // A filter that 0.1.0 made has no such list, and no plan.
      closedNetworks !== undefined &&
      isDeepStrictEqual(closedNetworks, await closedNetworksOn(virsh, olds.plan)) &&
      (await fingerprintOf(virsh, name)) === fingerprint &&
      !(await bridgeNetfilterFault(new Virsh(olds.uri)));
    const inputs = { ...olds, intact };
    return {
      ...readResult(name, inputs),
      props: { ...inputs, fingerprint, ...(closedNetworks && { closedNetworks }) },
    };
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
