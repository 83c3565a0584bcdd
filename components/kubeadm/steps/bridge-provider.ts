import pLimit from "p-limit";
import { changedKeys, type Provider } from "../../runtime/provider";
import type { SshHost } from "../../model/ssh";
import { HAS_BRIDGE, setUpBridge } from "../scripts/bridge";
import { type ClusterAccess, ClusterApi, type NodeStatus } from "../access/cluster-api";
import { failure, runAsRoot } from "../access/shell";
import { LOGINS_AT_ONCE } from "../../runtime/ssh";
import { survey } from "../access/survey";

export interface BridgeSettings {
  mtu: number;
  hosts: SshHost[];
  podCidr: string;
}

export interface BridgeInputs extends ClusterAccess, BridgeSettings {
  /** Each node's incarnation, by name. A node that joins again may get another range. */
  incarnations: Record<string, string>;
}

export interface BridgeOutputs extends Pick<BridgeInputs, "incarnations" | "mtu"> {
  /** Each node's share of the pods' range, by name. */
  ranges?: Record<string, string>;
}

const lacksRange = ({ range }: NodeStatus) => !range && "it has no share of the pods' range";

/** Sets the bridge up on `hosts`, with routes to those of the nodes that have a range. Gives why that failed on any. */
async function setUp(
  inputs: ClusterAccess & BridgeSettings,
  nodes: NodeStatus[],
  hosts: SshHost[],
): Promise<string[]> {
  const { podCidr, mtu, privateKey, timeoutSeconds } = inputs;
  const ranges = new Map(nodes.map(({ name, range }) => [name, range]));
  const hasRange = ({ name }: SshHost) => ranges.get(name);
  const nodeOf = ({ name, address }: SshHost) => ({ name, address, range: `${ranges.get(name)}` });
  const plan = { podCidr, mtu, nodes: inputs.hosts.filter(hasRange).map(nodeOf) };

  const limit = pLimit(LOGINS_AT_ONCE);
  const onHost = async (host: SshHost) => {
    const outcome = await runAsRoot({ host, privateKey }, [setUpBridge(plan, nodeOf(host))], timeoutSeconds);
    return outcome.ok ? [] : [`${host.name}: ${outcome.reason}`];
  };
  return (await Promise.all(hosts.filter(hasRange).map((host) => limit(onHost, host)))).flat();
}

async function connect(inputs: BridgeInputs): Promise<BridgeOutputs> {
  const { hosts, incarnations, mtu } = inputs;
  const api = new ClusterApi(inputs, "The pod network is not set up");
  const nodes = await api.awaitNodes(
    hosts.map(({ name }) => name),
    lacksRange,
  );
  const reasons = await setUp(inputs, nodes, hosts);
  if (reasons.length > 0) throw failure("The pod network is not set up on every node", reasons.join("\n"));
  return { incarnations, mtu, ranges: Object.fromEntries(nodes.map(({ name, range }) => [name, range])) };
}

/** Of two nodes that return together, one would otherwise write routes that lack the other's new range. */
const inTurn = pLimit(1);

/**
 * Connects a node that has been rebuilt in the middle of a rollout. Other nodes may be down meanwhile, and get their
 * routes from `KubeadmBridge` at the end of the run.
 */
export async function reconnect(
  api: ClusterApi,
  inputs: ClusterAccess & BridgeSettings,
  host: SshHost,
): Promise<void> {
  const { hosts, privateKey, timeoutSeconds } = inputs;
  if ((await runAsRoot({ host, privateKey }, [HAS_BRIDGE], timeoutSeconds)).ok) return;
  await api.awaitNodes([host.name], lacksRange);
  await inTurn(async () => {
    const nodes = [...(await api.nodes()).values()];
    const others = hosts.filter(({ name }) => name !== host.name);
    await setUp(inputs, nodes, others);
    const [reason] = await setUp(inputs, nodes, [host]);
    if (reason) throw failure("The pod network is not set up", reason);
  });
}

export const bridgeProvider: Provider<BridgeInputs, BridgeOutputs> = {
  async create(inputs) {
    return { id: "bridge", outs: await connect(inputs) };
  },

  // The ranges are compared too, because a Node that was deleted registers again with another range.
  async diff(_id, olds, news) {
    if (changedKeys(olds, news, ["incarnations", "mtu"]).length > 0) return { changes: true };
    const nodes = await survey(news);
    if (!nodes) return { changes: false };
    return {
      changes: news.hosts.some(
        ({ name }) => !nodes.has(name) || nodes.get(name)?.range !== olds.ranges?.[name],
      ),
    };
  },

  async update(_id, _olds, news) {
    return { outs: await connect(news) };
  },
};
