// The scripts that upgrade one node.
import { ETCD_URL, etcdCurl } from "../access/etcd";
import { saveSnapshot, SNAPSHOTS } from "../backups/scripts";
import type { InstallPlan } from "../plan";
import { renderUpgrade } from "../scripts/configuration";
import { CONFIGURATION } from "../scripts/node-scripts";
import { IS_PACKAGED, type PackagePlan, upgradePackages } from "../scripts/packages";
import { put, UPGRADED } from "../scripts/script";
import { type HandOver, withoutApiClients } from "./api-hand-over";

export type UpgradePlan = PackagePlan & Pick<InstallPlan, "kubeadm">;

/** Prints a line `<name>=<value>` for each fact. A program that apt can't upgrade is listed with its version. */
export const inspectNode = (isControlPlane: boolean) => `${IS_PACKAGED}
echo "upgradedTo=$(cat ${UPGRADED} 2>/dev/null)"
echo "snapshotBefore=$(basename ${SNAPSHOTS}/before-*.db)"
is_packaged kubeadm || echo "kubeadm=$(kubeadm version -o short)"
is_packaged kubelet || echo "kubelet=$(kubelet --version)"
${isControlPlane ? `echo "etcd=$(${etcdCurl()} ${ETCD_URL}/version)"` : ""}`;

/** The snapshot has a second name, which the timer does not delete. The next upgrade does. */
export function snapshotBefore(version: string, cluster: { clusterId: string; version: string }): string {
  const kept = `${SNAPSHOTS}/before-${version}.db`;
  return `[[ ! -e ${kept} ]] || exit 0
${saveSnapshot(cluster)}
rm -f ${SNAPSHOTS}/before-*.db
ln "$file" ${kept}`;
}

/** `apply` is for the first control plane, and `node` for every other node. */
export function upgradeWithKubeadm(plan: UpgradePlan, verb: "apply" | "node", handOver?: HandOver): string {
  const upgrade = [
    `logged kubeadm upgrade ${verb === "apply" ? `apply v${plan.version} --yes` : "node"} --config ${CONFIGURATION}`,
    `rm ${CONFIGURATION}`,
    put(UPGRADED, `${plan.version}\n`),
    "sync",
  ].join("\n");
  return [
    upgradePackages(plan, ["kubeadm"]),
    put(CONFIGURATION, renderUpgrade(plan), { secret: true }),
    handOver ? withoutApiClients(handOver, upgrade) : upgrade,
  ].join("\n");
}

/**
 * A new kubelet can restart every static pod at once, as that of 1.34 does. So the API server ends first, while no
 * kubelet runs that would start it again.
 */
export function upgradeKubelet(plan: UpgradePlan, handOver?: HandOver): string {
  const restart = "logged systemctl restart kubelet";
  return [
    upgradePackages(plan, ["kubelet", "kubectl"]),
    "systemctl daemon-reload",
    handOver ? withoutApiClients(handOver, restart, { stopsKubelet: true }) : restart,
  ].join("\n");
}
