// Lists and removes etcd's members through its JSON gateway, because every node has curl and etcdctl is only inside a
// pod.
import { type EtcdVoter, reasonToStay } from "../leaving/quorum";
import { type NodePlan } from "../plan";
import { PKI } from "../scripts/script";
import { shellWord } from "../../model/shell";
import type { Connection } from "../../runtime/ssh";
import { type ClusterAccess, ClusterApi } from "./cluster-api";
import { failure } from "./shell";

interface EtcdMember {
  ID: string;
  /** Absent, like `clientURLs`, until the member has started. */
  name?: string;
  peerURLs: string[];
  clientURLs?: string[];
  isLearner?: boolean;
}

const CLIENT = `${PKI}/etcd/healthcheck-client`;
const PATIENCE_SECONDS = 20;
export const ETCD_URL = "https://127.0.0.1:2379";
export const etcdCurl = (seconds = PATIENCE_SECONDS) =>
  `curl -sS -m ${seconds} --noproxy '*' --cacert ${PKI}/etcd/ca.crt --cert ${CLIENT}.crt --key ${CLIENT}.key`;
const MEMBERS = `${ETCD_URL}/v3/cluster/member`;
const LIST = `${etcdCurl()} --fail -d '{}' ${MEMBERS}/list`;

/** For a control plane. Exits with 0 only if every member of etcd is healthy. */
export const ETCD_IS_WHOLE = `urls=$(${LIST} | grep -oE 'https://[^"]+:2379') || exit 1
for url in $urls; do ${etcdCurl()} --fail "$url/health" >/dev/null || exit 1; done`;

/** Waits until a control plane's own etcd and API server serve again. */
export async function awaitControlPlane(machine: ClusterAccess & Connection): Promise<void> {
  const { host, timeoutSeconds } = machine;
  const script = `${etcdCurl()} --fail ${ETCD_URL}/health\nkubectl get --raw /readyz`;
  const outcome = await new ClusterApi({ ...machine, controlPlanes: [host] }, "").attempt(script);
  if (!outcome.ok) throw failure(`${host.name} is not back after ${timeoutSeconds} s`, outcome.reason);
}

export class Etcd {
  constructor(private readonly api: ClusterApi) {}

  /**
   * Throws if the node is a voting member that etcd can't spare. `returns` says that the node has to join again
   * afterwards.
   */
  async requireSpare(node: NodePlan, returns: boolean): Promise<void> {
    const members = (await this.list()).filter(({ isLearner }) => !isLearner);
    if (!members.some((member) => isOf(node, member))) return;
    const voters = await this.healthOf(members, PATIENCE_SECONDS);
    const named = voters.map((voter, i) =>
      isOf(node, members[i] as EtcdMember) ? { ...voter, name: node.name } : voter,
    );
    const reason = reasonToStay(node.name, named, returns);
    if (reason) throw new Error(`${this.api.subject}: ${reason}.`);
  }

  /** The voting members, each of which gets `seconds` to say that it is healthy. */
  async voters(seconds: number): Promise<EtcdVoter[]> {
    return this.healthOf(
      (await this.list()).filter(({ isLearner }) => !isLearner),
      seconds,
    );
  }

  private async healthOf(members: EtcdMember[], seconds: number): Promise<EtcdVoter[]> {
    const probes = members.map(
      ({ clientURLs: [url] = [] }) =>
        `${etcdCurl(seconds)} --fail ${shellWord(`${url}/health`)} >&2 && echo up || echo down`,
    );
    const answers = (await this.api.run("ask after etcd's health", probes.join("\n"))).split("\n");
    return members.map(({ name, peerURLs }, i) => ({
      name: name ?? peerURLs.join(),
      healthy: answers[i] === "up",
    }));
  }

  async remove(node: NodePlan): Promise<void> {
    for (const { ID } of (await this.list()).filter((member) => isOf(node, member))) {
      // Success is judged by the member list. The answer to the removal is lost if the leader is the one removed, and
      // a second attempt fails because the member is gone.
      const script = `${etcdCurl()} -d ${shellWord(JSON.stringify({ ID }))} ${MEMBERS}/remove >&2 || true
members=$(${LIST})
[[ $members != *${shellWord(`"${ID}"`)}* ]]`;
      await this.api.run("take it out of etcd", script);
    }
  }

  private async list(): Promise<EtcdMember[]> {
    return (JSON.parse(await this.api.run("list etcd's members", LIST)) as { members: EtcdMember[] }).members;
  }
}

function isOf({ name, address }: NodePlan, member: EtcdMember): boolean {
  return member.name === name || member.peerURLs.some((url) => new URL(url).hostname === address);
}
