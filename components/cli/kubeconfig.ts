// `kube-foundation kubeconfig`: a login to the cluster for a person who is not its administrator.
import { type Grant, grantAccess } from "../kubeadm/access/people";
import { renderKubeconfig } from "../kubeadm/scripts/configuration";
import type { ReadyInputs } from "../kubeadm/steps/ready-provider";
import type { InstalledCluster } from "./installed-cluster";
import { StateError } from "./state";

export async function printKubeconfig(cluster: InstalledCluster, grant: Grant): Promise<void> {
  const { api } = cluster.step<Partial<ReadyInputs>>("KubeadmReady");
  if (!api) throw new StateError("No `pulumi up` with this release has finished yet. Run one first.");
  const { token, ends } = await grantAccess(cluster.access, grant);
  process.stdout.write(renderKubeconfig(api, grant.person, { token }));
  console.error(`${grant.person} has the role ${grant.role} until ${ends.toISOString()}.`);
}
