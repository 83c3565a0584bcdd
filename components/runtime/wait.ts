import { poll } from "./poll";
import { type Connection, noAnswer, runOverSsh, SSH_FAILED } from "./ssh";

/** cloud-init writes this at the end of each boot. On Red Hat's family only root may read its folder. */
export const BOOT_RESULT = "/run/cloud-init/result.json";

const SCHEDULED_SHUTDOWN = "/run/systemd/shutdown/scheduled";

/**
 * For root. With `power_state`, cloud-init reports its end and leaves a process behind, which then reboots the machine
 * or schedules that. A reboot that something else schedules later does not count.
 */
export const CLOUD_INIT_ENDED = [
  `test -e ${BOOT_RESULT}`,
  '! grep -qsaE "bin/cloud-init.(modules|--all-stages)" /proc/[0-9]*/cmdline',
  `{ ! test -e ${SCHEDULED_SHUTDOWN} || test $(($(date -r ${SCHEDULED_SHUTDOWN} +%s) - $(date -r ${BOOT_RESULT} +%s))) -gt 120; }`,
  'test "$(systemctl is-system-running 2>/dev/null)" != stopping',
].join(" && ");

/** Succeeds once cloud-init, where the machine has it, has finished on this boot. */
export const BOOTED = `! command -v cloud-init >/dev/null || sudo sh -c '${CLOUD_INIT_ENDED}'`;

/**
 * Succeeds once the machine has booted and, if kubeadm, OpenShift, k0s, k3s or RKE2 has put an API server there, that
 * server answers.
 */
export const CONTROL_PLANE_BACK = [
  `{ ${BOOTED}; } || { echo "cloud-init has not finished"; exit 1; }`,
  "sudo test -e /etc/kubernetes/manifests/kube-apiserver.yaml ||",
  "  sudo test -e /etc/kubernetes/manifests/kube-apiserver-pod.yaml ||",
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
  return status === SSH_FAILED || status === null ? noAnswer(said) : said;
}
