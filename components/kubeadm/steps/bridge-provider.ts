import pLimit from "p-limit";
import { changedKeys, type Provider } from "../../runtime/provider";
import type { SshHost } from "../../model/ssh";
import { setUpBridge } from "../scripts/bridge";
import { type ClusterAccess, ClusterApi } from "../access/cluster-api";
import { failure, LOGINS_AT_ONCE, runAsRoot } from "../access/shell";
import { survey } from "../access/survey";

export interface BridgeInputs extends ClusterAccess {
  /** Each node's incarnation, by name. A node that joins again may get another range. */
  incarnations: Record<string, string>;
  mtu: number;
  hosts: SshHost[];
  podCidr: string;
}

export interface BridgeOutputs extends Pick<BridgeInputs, "incarnations" | "mtu"> {
  /** Each node's share of the pods' range, by name. */
  ranges?: Record<string, string>;
}

async function connect(inputs: BridgeInputs): Promise<BridgeOutputs> {
  const { hosts, incarnations, podCidr, mtu, privateKey, timeoutSeconds } = inputs;
  const found = await new ClusterApi(inputs, "The pod network is not set up").awaitNodes(
    hosts.map(({ name }) => name),
    ({ range }) => !range && "it has no share of the pods' range",
  );
  const ranges = new Map(found.map(({ name, range }) => [name, range]));
  const nodeOf = ({ name, address }: SshHost) => ({ name, address, range: `${ranges.get(name)}` });
  const plan = { podCidr, mtu, nodes: hosts.map(nodeOf) };

  const limit = pLimit(LOGINS_AT_ONCE);
  const setUp = async (host: SshHost) => {
    const outcome = await runAsRoot({ host, privateKey }, [setUpBridge(plan, nodeOf(host))], timeoutSeconds);
    return outcome.ok ? [] : [`${host.name}: ${outcome.reason}`];
  };
  const reasons = (await Promise.all(hosts.map((host) => limit(setUp, host)))).flat();
  if (reasons.length > 0) throw failure("The pod network is not set up on every node", reasons.join("\n"));
  return { incarnations, mtu, ranges: Object.fromEntries(ranges) };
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
