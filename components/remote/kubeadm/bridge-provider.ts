import pLimit from "p-limit";
import { repeatedStep } from "../../core/provider";
import type { SshHost } from "../../handoff/ssh";
import { setUpBridge } from "../../render/kubeadm/bridge";
import { type ClusterAccess, ClusterApi } from "./cluster-api";
import { failure, runAsRoot } from "./shell";

export interface BridgeInputs extends ClusterAccess {
  /** Each node's incarnation, by name. A node that joins again may get another range. */
  incarnations: Record<string, string>;
  mtu: number;
  hosts: SshHost[];
  podCidr: string;
}

/** sshd turns connections away from ten at once, and all may pass one bastion. */
const AT_ONCE = 5;

async function connect(inputs: BridgeInputs): Promise<void> {
  const { hosts, podCidr, mtu, privateKey, timeoutSeconds } = inputs;
  const found = await new ClusterApi(inputs, "The pod network is not set up").awaitNodes(
    hosts.map(({ name }) => name),
    ({ range }) => !range && "it has no share of the pods' range",
  );
  const ranges = new Map(found.map(({ name, range }) => [name, range]));
  const nodeOf = ({ name, address }: SshHost) => ({ name, address, range: `${ranges.get(name)}` });
  const plan = { podCidr, mtu, nodes: hosts.map(nodeOf) };

  const inTurn = pLimit(AT_ONCE);
  const setUp = async (host: SshHost) => {
    const outcome = await runAsRoot({ host, privateKey }, [setUpBridge(plan, nodeOf(host))], timeoutSeconds);
    return outcome.ok ? [] : [`${host.name}: ${outcome.obstacle}`];
  };
  const obstacles = (await Promise.all(hosts.map((host) => inTurn(setUp, host)))).flat();
  if (obstacles.length > 0)
    throw failure("The pod network is not set up on every node", obstacles.join("\n"));
}

export const bridgeProvider = repeatedStep("bridge", ["incarnations", "mtu"], connect);
