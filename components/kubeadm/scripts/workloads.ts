// Whether a control plane runs the workloads, which it does only in a cluster without workers.
import type { TaintArgs } from "../../model/node-group-args";
import { CONTROL_PLANE_TAINT } from "../../model/node-labels";
import type { InstallPlan, NodePlan } from "../plan";
import { settingIn } from "../settings/kubeadm-file";

export type NodeKind = "InitConfiguration" | "JoinConfiguration";

/** kubeadm gives this label to every control plane. A cloud controller then sends that node no Service's traffic. */
const LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";

/** The user's own taints for the nodes that this kind of document serves. */
export function ownTaints({ kubeadm }: InstallPlan, kind: NodeKind) {
  return settingIn(kubeadm, kind, "nodeRegistration.taints") as TaintArgs[] | null | undefined;
}

/** For a script that has `kubectl`, like the next. */
export const admitWorkloads = ({ name }: NodePlan) =>
  `taints=$(kubectl get node ${name} -o jsonpath='{range .spec.taints[*]}{.key}:{.effect} {end}')
[[ $taints != *${CONTROL_PLANE_TAINT}* ]] || kubectl taint node ${name} ${CONTROL_PLANE_TAINT}-
kubectl label node ${name} ${LABEL}-`;

export function repelWorkloads(plan: InstallPlan, { name }: NodePlan): string {
  // An empty list is kubeadm's own way to say that control planes take workloads beside the workers.
  const wantsNoTaint = ownTaints(plan, "InitConfiguration")?.length === 0;
  const taint = wantsNoTaint ? "" : `kubectl taint node ${name} --overwrite ${CONTROL_PLANE_TAINT}\n`;
  return `${taint}kubectl label node ${name} --overwrite ${LABEL}=`;
}
