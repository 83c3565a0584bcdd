import { poll } from "./poll";
import { type Connection, runOverSsh, SSH_FAILED } from "./ssh";

/** Succeeds once cloud-init, where the machine has it, has finished on this boot. */
export const BOOTED = "! command -v cloud-init >/dev/null || test -e /run/cloud-init/result.json";

/**
 * Succeeds once the machine has booted and, if kubeadm, k0s, k3s or RKE2 has put an API server there, that server
 * answers.
 */
export const CONTROL_PLANE_BACK = [
  `{ ${BOOTED}; } || { echo "cloud-init has not finished"; exit 1; }`,
  "sudo test -e /etc/kubernetes/manifests/kube-apiserver.yaml ||",
  "  ls /etc/systemd/system/multi-user.target.wants | grep -qxE '(k0scontroller|k3s|rke2-server)[.]service' ||",
  "  exit 0",
  "curl -ks -m 5 -o /dev/null -w '%{http_code}' https://127.0.0.1:6443/readyz | grep -qE '200|401|403' ||",
  '  { echo "its API server is not ready"; exit 1; }',
].join("\n");

/** Waits until `command` succeeds on the machine. After `timeoutSeconds`, returns why it still does not. */
export async function waitUntil(
  connection: Connection,
  command: string,
  timeoutSeconds: number,
): Promise<string | undefined> {
  const { status, stdout, stderr } = await poll(
    () => runOverSsh(connection, command, { timeoutSeconds: 90 }),
    {
      until: ({ status }) => status === 0,
      timeoutSeconds,
      intervalSeconds: 2,
    },
  );
  if (status === 0) return undefined;
  const said = (stderr + stdout).trim();
  return status === SSH_FAILED || status === null ? `SSH does not answer (${said})` : said;
}
