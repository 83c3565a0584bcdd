// How one of several control planes hands the API's clients over to the others. An upgrade restarts its etcd, and its
// API server more than once. A health check notices each restart only after some requests have stalled or failed.
import { NOTICE_SECONDS } from "../../machines/rollout/pools";
import { acceptConnections, refuseConnections } from "../../machines/rollout/port-refusal";
import { API_PORT } from "../../model/distributions";
import { shellWord } from "../../model/shell";
import { PKI } from "../scripts/script";
import { MANIFESTS } from "../scripts/static-pods";

export interface HandOver {
  /** The control plane's own address. */
  address: string;
  /** The addresses of all nodes. */
  nodes: string[];
  /** Without a load balancer, a refused client would have nowhere else to go. */
  hasBalancer: boolean;
}

const CHAIN = "KUBE-FOUNDATION-API";

/** What the script prints on a machine that can't refuse connections. */
export const STAYS_IN_POOL = "stays in the pool";

/** Nodes and pods are let in, as the Service `kubernetes` would not send a refused connection to another server. */
function leavePool({ address, nodes }: HandOver): string {
  const script = `pods=$(grep -soP -- '--cluster-cidr=\\K[\\d./]+' ${MANIFESTS}/kube-controller-manager.yaml || echo ${address})
${refuseConnections(CHAIN, address, `${API_PORT}`, `"$pods",${nodes.join(",")}`)}`;
  return `bash -ec ${shellWord(script)} 2>/dev/null || echo ${STAYS_IN_POOL}`;
}

/**
 * The first pause lets the newest connections finish their handshake, and ends before a balancer cuts them. The API
 * server then finishes its requests, and tells the clients that keep a connection to open a new one.
 */
const END_API_SERVER = "sleep 0.5\npkill -TERM -x kube-apiserver || true\nsleep 20";

function awaitApiServer({ address }: HandOver): string {
  const client = `${PKI}/apiserver-kubelet-client`;
  const login = `--cacert ${PKI}/ca.crt --cert ${client}.crt --key ${client}.key`;
  const ask = `curl -fsS -m 20 --noproxy '*' ${login} https://${address}:${API_PORT}/readyz`;
  return `logged sh -c ${shellWord(`until ${ask}; do sleep 2; done`)}`;
}

/**
 * Runs `work` while the load balancer sends this control plane nothing. The script itself undoes everything when it
 * ends, so a run that fails or is killed leaves no control plane out of the pool, or without its kubelet.
 */
export function withoutApiClients(handOver: HandOver, work: string, { stopsKubelet = false } = {}): string {
  return [
    `rejoin_pool() { ${acceptConnections(CHAIN)}; }`,
    "trap 'rejoin_pool || true; systemctl start kubelet' EXIT",
    ...(stopsKubelet ? ["logged systemctl stop kubelet"] : []),
    ...(handOver.hasBalancer ? [leavePool(handOver)] : []),
    END_API_SERVER,
    // A kubelet that runs starts the API server again, which would fail if `work` took its etcd down at that moment.
    ...(stopsKubelet ? [] : [awaitApiServer(handOver)]),
    work,
    awaitApiServer(handOver),
    "rejoin_pool",
    `sleep ${NOTICE_SECONDS}`,
  ].join("\n");
}
