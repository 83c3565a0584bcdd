import { isDeepStrictEqual } from "node:util";
import type { Provider } from "../../runtime/provider";
import { overlap } from "../../model/cidr";
import { networkXml, type OwnNetwork } from "../render/xml";
import { HostView } from "./host-view";
import { diffOf, GONE, readResult } from "./lifecycle";
import { describeNetwork, findNetwork, type NetworkDefinition, rangesOf } from "./network-definition";
import { isOurs, requireOurs } from "./ownership";
import { type OnHost, Virsh } from "./virsh";

export interface NetworkInputs extends OnHost, OwnNetwork {
  /** Always true as an input, so that `up` starts what `refresh` found stopped. */
  active: boolean;
}

const forwardersOf = ({ dns }: NetworkDefinition) => (dns?.forwarder ?? []).map(({ addr }) => addr);

async function requireFreeRange(virsh: Virsh, { name, cidr }: NetworkInputs): Promise<void> {
  for (const other of (await virsh.lines("net-list", "--name")).filter((other) => other !== name)) {
    const taken = rangesOf(await describeNetwork(virsh, other, "live")).find((own) =>
      overlap(own.cidr, cidr),
    );
    if (!taken) continue;
    throw new Error(
      `network.cidr ${cidr} overlaps ${taken.cidr} of the libvirt network ${other}. Run \`pulumi destroy\`, ` +
        "choose a range that is free on this host, and run `pulumi up` again.",
    );
  }
}

/** Defines the network and starts it. The UUID, bridge, MAC and DNS entries of an earlier definition are kept. */
async function establish(virsh: Virsh, inputs: NetworkInputs, before?: NetworkDefinition): Promise<void> {
  const { name, mark: ownerId } = inputs;
  requireOurs(`A network named ${name}`, before, ownerId);
  const running = await virsh.isActive("network", name);
  if (!running) await requireFreeRange(virsh, inputs);

  const kept = before && {
    uuid: before.uuid,
    bridge: before.bridge?.name,
    mac: before.mac?.address,
    names: before.dns?.host,
  };
  await virsh.send(networkXml(inputs, ownerId, kept), "net-define");
  if (!running) await virsh.run("net-start", name);
  await virsh.run("net-autostart", name);
}

async function remove(virsh: Virsh, name: string, ownerId: string): Promise<void> {
  const network = await findNetwork(virsh, name);
  if (!network || !isOurs(network, ownerId)) return;
  if (await virsh.isActive("network", name)) await virsh.run("net-destroy", name);
  await virsh.run("net-undefine", name);
}

export const networkProvider: Provider<NetworkInputs> = {
  diff: diffOf(["uri", "active", "mode", "forwarders"]),

  async create(inputs) {
    const virsh = new Virsh(inputs.uri);
    const leftOver = await findNetwork(virsh, inputs.name);
    await establish(virsh, inputs, leftOver).catch(async (error: unknown) => {
      if (!leftOver) await remove(virsh, inputs.name, inputs.mark);
      throw error;
    });
    return { id: inputs.name, outs: inputs };
  },

  async read(name, olds: NetworkInputs) {
    const virsh = HostView.of(olds);
    const network = await findNetwork(virsh, name);
    if (!network || !isOurs(network, olds.mark)) return GONE;
    // Only a persistent network counts. One that was undefined while it ran would be gone after the host's next boot.
    const active = (await virsh.lines("net-list", "--name", "--persistent")).includes(name);
    return readResult(name, {
      ...olds,
      active,
      mode: network.forward?.mode ?? "",
      forwarders: forwardersOf(network),
    });
  },

  async update(name, _olds, news) {
    const virsh = new Virsh(news.uri);
    const before = await findNetwork(virsh, name);
    if (!before) throw virsh.missing(`The network ${name}`);
    await establish(virsh, news, before);

    const live = await describeNetwork(virsh, name, "live");
    if (live.forward?.mode !== news.mode || !isDeepStrictEqual(forwardersOf(live), news.forwarders)) {
      console.log(
        `The network ${name} changes when it next starts: a restart now would cut its machines off.`,
      );
    }
    return { outs: news };
  },

  async delete(name, { uri, mark: ownerId }) {
    await remove(new Virsh(uri), name, ownerId);
  },
};
