// etcd's members, by its JSON gateway: curl is on every node, and etcdctl only inside a pod.
import type { EtcdMember, NodePlan } from "../../plan/install";
import { PKI } from "../../render/kubeadm/script";
import { shellWord } from "../../render/shell";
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

  /** The members beside the node's own, if it has one that votes. */
  async membersBeside(node: NodePlan): Promise<EtcdMember[] | undefined> {
    const members = await this.list();
    if (!members.some((member) => isOf(node, member) && !member.isLearner)) return undefined;

    const others = members.filter((member) => !isOf(node, member));
    const probes = others.map(
      ({ clientURLs: [url] = [] }) =>
        `${CURL} --fail ${shellWord(`${url}/health`)} >&2 && echo up || echo down`,
    );
    const answers = (await this.api.run("ask after etcd's health", probes.join("\n"))).split("\n");
    return others.map(({ name, peerURLs, isLearner }, index) => ({
      name: name ?? peerURLs.join(),
      votes: !isLearner,
      healthy: answers[index] === "up",
    }));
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
