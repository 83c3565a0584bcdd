// `kube-foundation backup` and `kube-foundation restore`.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fetchSnapshot } from "../kubeadm/backups/fetch";
import { Restoration } from "../kubeadm/backups/restore";
import { shellWord } from "../model/shell";
import type { InstalledCluster } from "./installed-cluster";
import type { Pulumi } from "./programs";

/** Gives whether the snapshot is a new one. */
export async function backup(cluster: InstalledCluster, file: string): Promise<boolean> {
  const { host, taken, failures } = await fetchSnapshot(cluster.step("KubeadmTimers"), file);
  if (failures.length > 0)
    console.error(
      [
        "No control plane could take a snapshot now, so this is the newest one that they keep.",
        ...failures,
      ].join("\n"),
    );
  console.log(
    `${file} holds etcd's data of ${taken.toISOString()}, from ${host.name}. It has every Secret in plain text.`,
  );
  return failures.length === 0;
}

async function answerTo(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: question });
  lines.prompt();
  const [answer = ""] = (await Promise.race([once(lines, "line"), once(lines, "close")])) as string[];
  lines.close();
  return answer.trim();
}

interface RestoreOptions {
  stack: string;
  pulumi: Pulumi;
  /** Whether the user has agreed in advance. */
  isConfirmed: boolean;
}

export async function restore(
  cluster: InstalledCluster,
  file: string,
  { stack, pulumi, isConfirmed }: RestoreOptions,
) {
  const restoration = await Restoration.plan(file, cluster.nodes());
  console.log(`${file} is a whole snapshot of this cluster. Restoring it does the following:
  - The API server stops, and starts again with the snapshot's data on ${restoration.controlPlaneNames.join(", ")}.
  - Everything that was changed in Kubernetes since the snapshot is undone.
  - \`pulumi up\` then runs with this folder's settings, to bring back the other nodes and apply install.manifests again.`);
  if (!isConfirmed && (await answerTo(`To go on, type the stack's name, ${stack}: `)) !== stack)
    throw new Error("Nothing was changed.");

  await restoration.run();
  console.log("The snapshot is restored. Running `pulumi up`");
  // The snapshot may be older than a manifest that the state has as applied.
  const again = cluster.manifestsUrn ? [`--replace=${cluster.manifestsUrn}`] : [];
  const { ok, stdout, stderr } = await pulumi("up", "--yes", "--refresh", "--suppress-outputs", ...again);
  process.stdout.write(stdout);
  if (!ok)
    throw new Error(
      `${stderr}The snapshot is restored, but \`pulumi up\` has failed. Mend the cause, and run \`pulumi up ${again.map(shellWord).join("")}\`.`,
    );
}
