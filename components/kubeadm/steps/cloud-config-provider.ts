import { type CloudAccess, CLOUD_SECRET, cloudSecretOf } from "../../model/cloud-config";
import { sha256 } from "../../model/hash";
import { shellWord } from "../../model/shell";
import { hasUnknowns, type Provider } from "../../runtime/provider";
import { type ClusterAccess, ClusterApi } from "../access/cluster-api";
import { APPLY } from "./manifests-provider";

export interface CloudConfigInputs extends ClusterAccess {
  cloud: CloudAccess;
}

const KUBECTL = "kubectl --namespace kube-system";
const READ_SECRET = `${KUBECTL} get secret ${CLOUD_SECRET} --ignore-not-found -o jsonpath='{.data}'`;

const MOUNTED_SECRETS = `{range .items[*]}{.kind}/{.metadata.name} {..secretName} {"\\n"}{end}`;

/** Runs `kubectl rollout` on each DaemonSet and Deployment that mounts the Secret. */
const rollOutUsers = (command: string) =>
  `users=$(${KUBECTL} get daemonsets,deployments -o jsonpath='${MOUNTED_SECRETS}' | sed -n '/ ${CLOUD_SECRET} /s/ .*//p')
for user in $users; do ${KUBECTL} rollout ${command} "$user"; done`;

const digestOf = (data: object) => sha256(JSON.stringify(Object.entries(data).sort()));

/** Pulumi deletes an earlier credential only after this step, so the pods always have one that works. */
async function deliver(inputs: CloudConfigInputs) {
  const secret = cloudSecretOf(inputs.cloud);
  const api = new ClusterApi(inputs, `The Secret ${CLOUD_SECRET} is not in force`);
  await api.run("apply it", `printf %s ${shellWord(JSON.stringify(secret))} | ${APPLY} -`);
  // The controller and Cinder CSI read their configuration only when they start.
  await api.run("restart the pods that use it", rollOutUsers("restart"));
  await api.run("see those pods return", rollOutUsers("status --timeout 50s"));
  return { digest: digestOf(secret.data) };
}

/** Keeps the cloud's configuration in the cluster. Removing the step leaves the Secret there. */
export const cloudConfigProvider: Provider<CloudConfigInputs, { digest: string }> = {
  async create(inputs) {
    return { id: "cloud-config", outs: await deliver(inputs) };
  },

  async diff(_id, { digest }, news) {
    if (hasUnknowns(news.cloud) || digest !== digestOf(cloudSecretOf(news.cloud).data))
      return { changes: true };
    const found = hasUnknowns(news) ? undefined : await new ClusterApi(news, "").attempt(READ_SECRET, 0);
    return {
      changes: found?.ok === true && digestOf(JSON.parse(found.printed || "{}") as object) !== digest,
    };
  },

  async update(_id, _olds, news) {
    return { outs: await deliver(news) };
  },
};
