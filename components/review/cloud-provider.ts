// What a change of `cloudProvider` does to a cluster.
import { type Finding, finding } from "./finding";
import type { Preview } from "./preview";
import { say } from "./words";

export function* cloudProviderFindings({ before, after, changes }: Preview): Iterable<Finding> {
  const happens = (kind: string, ...actions: string[]) =>
    changes.some(({ action, resource }) => resource.kind === kind && actions.includes(action));
  const wasRunning = before.all("KubeadmInit").length > 0;
  if (happens("identity.ApplicationCredential", "create"))
    yield finding(
      "safe",
      say`An application credential is made. Whoever reads the cluster's Secrets can use it in the whole project.`,
    );
  if (
    happens("identity.ApplicationCredential", "delete", "replace") &&
    after.all("KubeadmCloudConfig").length === 0
  )
    yield finding(
      "disruptive",
      say`**The cloud controller's credential stops working.** Services get no load balancers and pods no volumes until the cluster has another.`,
    );
  if (happens("KubeadmCloudConfig", "update"))
    yield finding(
      "disruptive",
      say`The Secret ${"cloud-config"} is brought up to date, and the pods that use it restart.`,
    );
  if (happens("KubeadmCloudConfig", "create")) {
    const phrase = say`**A node that joins takes no pods until the cloud controller runs.**`;
    yield wasRunning
      ? finding("disruptive", say`${phrase} Every kubelet restarts, and its pods run on.`)
      : finding("safe", phrase);
  }
}
