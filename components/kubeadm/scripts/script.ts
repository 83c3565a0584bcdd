// What all scripts for nodes share. They reach bash on its standard input, so no secret is on a command line.
import { dirname } from "node:path/posix";
import { shellWord } from "../../model/shell";

export const FOLDER = "/var/lib/kube-foundation";
export const PKI = "/etc/kubernetes/pki";

/** This file exists from just before the stack first runs kubeadm on the machine. */
export const STARTED = `${FOLDER}/kubeadm-started`;
/** This file exists while the machine is a node, and holds the id of its cluster. */
export const JOINED = `${FOLDER}/kubeadm-joined`;
/** This file holds the version that `kubeadm upgrade` has last finished with on the node. */
export const UPGRADED = `${FOLDER}/upgraded-to`;
/** On a machine that a restore has made a control plane, this file holds the id of the member that it stands in for. */
export const SUPERSEDED = `${FOLDER}/superseded-member`;

/** Calls within the cluster must not go to a proxy, and kubeadm would copy these into the control plane's pods. */
const WITHOUT_PROXY = "unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY";

/**
 * Wraps the parts in a function, so that bash reads the whole script before a command could consume its standard
 * input.
 */
export function renderScript(...parts: string[]): string {
  const path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin";
  const start = ["set -euo pipefail", "umask 022", `export PATH=${path} LC_ALL=C`, WITHOUT_PROXY];
  return ["main() {", ...start, ...parts, "}", "main </dev/null", ""].join("\n");
}

export function put(path: string, text: string, { secret = false } = {}): string {
  const write = `printf %s ${shellWord(text)} >${path}`;
  return `mkdir -p ${dirname(path)}\n${secret ? `(umask 077 && ${write})` : write}`;
}

/** Ends the script unless the machine is a node of this cluster. */
export function requireMember(clusterId: string): string {
  return `grep -qsxF ${shellWord(clusterId)} ${JOINED} || { echo "it is not in the cluster" >&2; exit 1; }`;
}
