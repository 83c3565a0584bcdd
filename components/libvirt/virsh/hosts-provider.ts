// The stack's entries in a running network, be it the stack's own or not: a DNS name for each address, and a
// reservation where the network has DHCP, so that no other guest is handed that address.
import type { Provider } from "../../runtime/provider";
import type { NetworkHost } from "../plan/network";
import { toXml } from "../render/xml";
import { HostView } from "./host-view";
import { diffOf, GONE, readResult } from "./lifecycle";
import { describeNetwork, type NetworkDefinition, rangesOf, type NetworkVersion } from "./network-definition";
import { isOurs } from "./ownership";
import { type OnHost, Virsh } from "./virsh";

export interface HostsInputs extends OnHost {
  network: string;
  /** What the settings say about the network. The real network must match. */
  expected: { mode: string; cidr: string; gateway: string };
  hosts: NetworkHost[];
  /** Always true as an input, so that `up` restores the entries that a refresh found missing. */
  complete: boolean;
}

interface Entry {
  section: "dns-host" | "ip-dhcp-host";
  address: string;
  /** Host names, or a MAC. */
  holders: string[];
}

const rangeOf = (network: NetworkDefinition, { expected }: HostsInputs) =>
  rangesOf(network).find(({ cidr }) => cidr === expected.cidr);

function entriesIn(network: NetworkDefinition, inputs: HostsInputs): Entry[] {
  const names = network.dns?.host ?? [];
  const reservations = rangeOf(network, inputs)?.dhcp?.host ?? [];
  return [
    ...names.map(({ ip, hostname }): Entry => ({ section: "dns-host", address: ip, holders: hostname })),
    ...reservations.map(({ ip = "", mac = "" }): Entry => ({
      section: "ip-dhcp-host",
      address: ip,
      holders: [mac],
    })),
  ];
}

function entriesFor(hosts: NetworkHost[], network: NetworkDefinition, inputs: HostsInputs): Entry[] {
  const hasDhcp = rangeOf(network, inputs)?.dhcp !== undefined;
  return hosts.flatMap(({ address, names, mac }): Entry[] => [
    { section: "dns-host", address, holders: names },
    ...(hasDhcp ? [{ section: "ip-dhcp-host" as const, address, holders: [mac] }] : []),
  ]);
}

const among = (entries: Entry[]) => {
  const all = new Set(entries.map((entry) => JSON.stringify(entry)));
  return (entry: Entry) => all.has(JSON.stringify(entry));
};

const clash = (one: Entry, other: Entry) =>
  one.section === other.section &&
  (one.address === other.address || one.holders.some((holder) => other.holders.includes(holder)));

async function versionsOf(virsh: Virsh, network: string): Promise<NetworkVersion[]> {
  return (await virsh.isActive("network", network)) ? ["config", "live"] : ["config"];
}

function requireNoClash({ network }: HostsInputs, wanted: Entry[], foreign: Entry[]): void {
  for (const theirs of foreign) {
    const ours = wanted.find((entry) => clash(entry, theirs));
    if (!ours) continue;
    throw new Error(
      `The network ${network} gives ${theirs.address} to ${theirs.holders.join(", ")} already, so this stack can't ` +
        `give ${ours.address} to ${ours.holders.join(", ")}. The stack did not make that entry. If nothing uses it, ` +
        "remove it with `virsh net-update`. Otherwise choose other addresses and names, with firstAddress, " +
        "libvirt.virtualAddress and libvirt.domain. In a new stack, run `pulumi destroy` first.",
    );
  }
}

/**
 * The name of the TXT record by which a stack claims its entries in an existing network. An entry has no place for an
 * owner id, and another stack's could be identical. So a stack writes this record only if none of its entries exists
 * yet, and treats a matching entry as its own only once the record is there.
 */
const claimOf = ({ mark: ownerId }: HostsInputs) => `kube-foundation-${ownerId}`;

const isClaimed = ({ dns }: NetworkDefinition, inputs: HostsInputs) =>
  (dns?.txt ?? []).some(({ name }) => name === claimOf(inputs));

function editClaim(virsh: Virsh, inputs: HostsInputs, verb: "add" | "delete") {
  const xml = toXml({ txt: { $name: claimOf(inputs), $value: "has-entries-here" } });
  return virsh.run("net-update", inputs.network, verb, "dns-txt", xml, "--config");
}

async function claim(virsh: Virsh, inputs: HostsInputs): Promise<void> {
  const stored = await describeNetwork(virsh, inputs.network);
  if (isOurs(stored, inputs.mark) || isClaimed(stored, inputs)) return;
  for (const network of [stored, await describeNetwork(virsh, inputs.network, "live")]) {
    requireNoClash(inputs, entriesFor(inputs.hosts, network, inputs), entriesIn(network, inputs));
  }
  await editClaim(virsh, inputs, "add");
}

/** Replaces the entries for `before` by those for `after`, and touches no other. */
async function rewrite(virsh: Virsh, inputs: HostsInputs, before: NetworkHost[], after: NetworkHost[]) {
  const edit = (verb: string, version: NetworkVersion, { section, address, holders }: Entry) => {
    const holder = section === "dns-host" ? { hostname: holders } : { $mac: holders[0] };
    const xml = toXml({ host: { $ip: address, ...holder } });
    return virsh.run("net-update", inputs.network, verb, section, xml, `--${version}`);
  };

  for (const version of await versionsOf(virsh, inputs.network)) {
    const network = await describeNetwork(virsh, inputs.network, version);
    const present = entriesIn(network, inputs);
    const wanted = entriesFor(after, network, inputs);
    const [isPresent, isWanted] = [among(present), among(wanted)];
    const isOwn = among([...entriesFor(before, network, inputs), ...wanted]);

    requireNoClash(
      inputs,
      wanted,
      present.filter((entry) => !isOwn(entry)),
    );
    for (const entry of present.filter((each) => isOwn(each) && !isWanted(each)))
      await edit("delete", version, entry);
    for (const entry of wanted.filter((each) => !isPresent(each))) await edit("add", version, entry);
  }
}

async function requireAsExpected(virsh: Virsh, inputs: HostsInputs): Promise<void> {
  const { network: name, expected } = inputs;
  const running = await virsh.lines("net-list", "--name", "--persistent");
  const refusal = (why: string) => new Error(`libvirt.network is "${name}", but ${why}.`);
  if (!running.includes(name)) {
    throw refusal(
      `${virsh.uri} has no running network by that name. It has: ${running.join(", ") || "none"}`,
    );
  }

  const network = await describeNetwork(virsh, name);
  if (rangeOf(network, inputs)?.gateway !== expected.gateway) {
    const ranges = rangesOf(network).map(({ cidr, gateway }) => `${cidr} with the gateway ${gateway}`);
    throw refusal(
      `that has ${ranges.join(" and ") || "no IPv4 range"}, where network.cidr and libvirt.gateway say ` +
        `${expected.cidr} and ${expected.gateway}`,
    );
  }
  if (network.dns?.enable === "no") throw refusal("that has DNS switched off, which the machines need");
  if (network.forward && network.forward.mode !== "nat" && expected.mode === "nat") {
    throw refusal(
      "others can reach that network. Set libvirt.mode to route, so that allowedCidrs is enforced",
    );
  }
}

export const hostsProvider: Provider<HostsInputs> = {
  diff: diffOf(["uri", "hosts", "complete"]),

  async create(inputs) {
    const virsh = new Virsh(inputs.uri);
    await requireAsExpected(virsh, inputs);
    await claim(virsh, inputs);
    await rewrite(virsh, inputs, [], inputs.hosts);
    return { id: inputs.network, outs: inputs };
  },

  async read(name, olds: HostsInputs) {
    const virsh = HostView.of(olds);
    if (!(await virsh.has("network", name))) return GONE;
    let complete = true;
    for (const version of await versionsOf(virsh, name)) {
      const network = await describeNetwork(virsh, name, version);
      complete &&= entriesFor(olds.hosts, network, olds).every(among(entriesIn(network, olds)));
    }
    return readResult(name, { ...olds, complete });
  },

  async update(name, olds, news) {
    const virsh = new Virsh(news.uri);
    if (!(await virsh.has("network", name))) throw virsh.missing(`The network ${name}`);
    await rewrite(virsh, news, olds.hosts, news.hosts);
    return { outs: news };
  },

  async delete(name, olds) {
    const virsh = new Virsh(olds.uri);
    if (!(await virsh.has("network", name))) return;
    await rewrite(virsh, olds, olds.hosts, []);
    if (isClaimed(await describeNetwork(virsh, name), olds)) await editClaim(virsh, olds, "delete");
  },
};
