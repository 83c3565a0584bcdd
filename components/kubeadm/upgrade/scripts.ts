// The scripts that upgrade one node.
import { ETCD_URL, etcdCurl } from "../access/etcd";
import { saveSnapshot, SNAPSHOTS } from "../backups/scripts";
import type { InstallPlan } from "../plan";
import { renderUpgrade } from "../scripts/configuration";
import { CONFIGURATION } from "../scripts/node-scripts";
import { APT, installPackages, IS_PACKAGED, type PackagePlan } from "../scripts/packages";
import { FOLDER, put } from "../scripts/script";

export type UpgradePlan = PackagePlan & Pick<InstallPlan, "kubeadm">;

/** Holds the version that `kubeadm upgrade` has last finished with on this node. */
const UPGRADED = `${FOLDER}/upgraded-to`;

/** Prints a line `<name>=<value>` for each fact. A program that apt can't upgrade is listed with its version. */
export const inspectNode = (isControlPlane: boolean) => `${IS_PACKAGED}
echo "upgradedTo=$(cat ${UPGRADED} 2>/dev/null)"
is_packaged kubeadm || echo "kubeadm=$(kubeadm version -o short)"
is_packaged kubelet || echo "kubelet=$(kubelet --version)"
${isControlPlane ? `echo "etcd=$(${etcdCurl()} ${ETCD_URL}/version)"` : ""}`;

/** The snapshot has a second name, which the timer does not delete. The next upgrade does. */
export function snapshotBefore(version: string, cluster: { clusterId: string; version: string }): string {
  const kept = `${SNAPSHOTS}/before-${version}.db`;
  return `[[ ! -e ${kept} ]] || exit 0
${saveSnapshot(cluster, Number.MAX_SAFE_INTEGER)}
rm -f ${SNAPSHOTS}/before-*.db
ln "$file" ${kept}`;
}

const ifPackaged = (plan: UpgradePlan, [first = "", ...others]: string[]) =>
  `${APT}\nif is_packaged ${first}; then\n${installPackages(plan, [first, ...others])}\nfi`;

/** The API server ends its requests and its clients move on, so that none stalls while its etcd restarts. */
const HAND_CLIENTS_OVER = "pkill -TERM -x kube-apiserver || true\nsleep 20";

/** `apply` is for the first control plane, and `node` for every other node. */
export function upgradeWithKubeadm(plan: UpgradePlan, verb: "apply" | "node", hasStandIn: boolean): string {
  return [
    ifPackaged(plan, ["kubeadm"]),
    put(CONFIGURATION, renderUpgrade(plan), { secret: true }),
    ...(hasStandIn ? [HAND_CLIENTS_OVER] : []),
    `logged kubeadm upgrade ${verb === "apply" ? `apply v${plan.version} --yes` : "node"} --config ${CONFIGURATION}`,
    `rm ${CONFIGURATION}`,
    put(UPGRADED, `${plan.version}\n`),
    "sync",
  ].join("\n");
}

export const upgradeKubelet = (plan: UpgradePlan) =>
  [
    ifPackaged(plan, ["kubelet", "kubectl"]),
    "systemctl daemon-reload",
    "logged systemctl restart kubelet",
  ].join("\n");
