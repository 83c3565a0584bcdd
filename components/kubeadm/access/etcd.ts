// etcd's members, by its JSON gateway: curl is on every node, and etcdctl only inside a pod.
import { type NodePlan, reasonToStay } from "../plan";
import { PKI } from "../scripts/script";
import { shellWord } from "../../model/shell";
import type { ClusterApi } from "./cluster-api";

interface Listed {
  ID: string;
  /** Absent, like `clientURLs`, until the member has started. */
  name?: string;
  peerURLs: string[];
  clientURLs?: string[];
  isLearner?: boolean;
}

const CLIENT = `${PKI}/etcd/healthcheck-client`;
const CURL = `curl -sS -m 20 --noproxy '*' --cacert ${PKI}/etcd/ca.crt --cert ${CLIENT}.crt --key ${CLIENT}.key`;
const MEMBERS = "https://127.0.0.1:2379/v3/cluster/member";
const LIST = `${CURL} --fail -d '{}' ${MEMBERS}/list`;

export class Etcd {
  constructor(private readonly api: ClusterApi) {}

  /** Throws unless etcd can spare the node's vote, if it has one. A node that `returns` has to join again. */
  async requireSpare(node: NodePlan, returns: boolean): Promise<void> {
    const voters = (await this.list()).filter(({ isLearner }) => !isLearner);
    if (!voters.some((member) => isOf(node, member))) return;

    const probes = voters.map(
      ({ clientURLs: [url] = [] }) =>
        `${CURL} --fail ${shellWord(`${url}/health`)} >&2 && echo up || echo down`,
    );
    const answers = (await this.api.run("ask after etcd's health", probes.join("\n"))).split("\n");
    const health = voters.map((member, index) => ({
      name: isOf(node, member) ? node.name : (member.name ?? member.peerURLs.join()),
      healthy: answers[index] === "up",
    }));
    const reason = reasonToStay(node.name, health, returns);
    if (reason) throw new Error(`${this.api.subject}: ${reason}.`);
  }

  async remove(node: NodePlan): Promise<void> {
    for (const { ID } of (await this.list()).filter((member) => isOf(node, member))) {
      // Only the list tells: an answer is lost when the leader goes, and a second attempt finds no such member.
      const script = `${CURL} -d ${shellWord(JSON.stringify({ ID }))} ${MEMBERS}/remove >&2 || true
members=$(${LIST})
[[ $members != *${shellWord(`"${ID}"`)}* ]]`;
      await this.api.run("take it out of etcd", script);
    }
  }

  private async list(): Promise<Listed[]> {
    return (JSON.parse(await this.api.run("list etcd's members", LIST)) as { members: Listed[] }).members;
  }
}

function isOf({ name, address }: NodePlan, member: Listed): boolean {
  return member.name === name || member.peerURLs.some((url) => new URL(url).hostname === address);
}
