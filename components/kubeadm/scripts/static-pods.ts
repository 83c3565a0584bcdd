// Stops and starts a control plane's programs. The kubelet runs whichever of them has a manifest in its folder.
import { API_PORT } from "../../model/distributions";

export const MANIFESTS = "/etc/kubernetes/manifests";

const LONGEST_STOP_SECONDS = 300;

/**
 * Moves the manifests into `folder`, and waits until each program has closed its port. The API server goes first, so
 * that it can finish its requests while etcd still runs.
 */
export function stopControlPlane(address: string, folder: string): string {
  return `stop_pod() {
  local deadline=$((SECONDS + ${LONGEST_STOP_SECONDS}))
  [[ ! -e ${MANIFESTS}/$1.yaml ]] || mv ${MANIFESTS}/"$1".yaml ${folder}
  while [[ -e ${folder}/$1.yaml ]] && (: </dev/tcp/"$2") 2>/dev/null; do
    ((SECONDS < deadline)) || { echo "the kubelet has not stopped $1 within ${LONGEST_STOP_SECONDS} s" >&2; exit 1; }
    sleep 1
  done
}
mkdir -p ${folder}
stop_pod kube-apiserver ${address}/${API_PORT}
stop_pod kube-controller-manager 127.0.0.1/10257
stop_pod kube-scheduler 127.0.0.1/10259
stop_pod etcd ${address}/2380`;
}

/** Undoes `stopControlPlane`, also if that was interrupted or has never run. */
export const startControlPlane = (folder: string) =>
  `[[ ! -d ${folder} ]] || find ${folder} -name '*.yaml' -exec mv -t ${MANIFESTS} {} +`;
