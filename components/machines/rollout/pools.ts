// How a node leaves the pools of the load balancers in front of it, whichever balancers those are. The node refuses new
// connections to its balanced ports. So its health checks fail, while the connections that it has can finish.
import { shellWord } from "../../model/shell";
import { type Connection, runOverSsh, SSH_FAILED } from "../../runtime/ssh";
import { waitUntil } from "../../runtime/wait";
import { acceptConnections, refuseConnections } from "./port-refusal";

/** By default a balancer changes its mind about a member after at most three checks, which are 5 s apart. */
export const NOTICE_SECONDS = 20;

const CHAIN = "KUBE-FOUNDATION-LEAVE";
/** Holds the process id of the script that has last closed the ports. */
const OWNER = "/run/kube-foundation-leave";
const START = "set -e\nexport PATH=$PATH:/usr/sbin:/sbin";

const OPEN_PORTS = acceptConnections(CHAIN);

const accepts = (address: string, port: string) =>
  `timeout 5 bash -c ": </dev/tcp/${address}/${port}" 2>/dev/null`;

/** Prints the ports that were serving. */
function closePorts(address: string, ports: number[], seconds: number): string {
  const expire = `sleep ${seconds}; [ "$(cat ${OWNER})" = "$0" ] || exit; ${OPEN_PORTS}`;
  return `${START}
serving=$(for port in ${ports.join(" ")}; do ! ${accepts(address, "$port")} || echo "$port"; done)
[[ $serving ]] || exit 0
echo "$serving"
echo $$ >${OWNER}
setsid -f sh -c ${shellWord(expire)} $$ </dev/null &>/dev/null
${refuseConnections(CHAIN, address, "$serving")}
sleep ${NOTICE_SECONDS}`;
}

const asRoot = (machine: Connection, script: string) =>
  runOverSsh(machine, "sudo bash -s", { input: script, timeoutSeconds: 600 });

/** Far longer than it takes from the end of a drain until a machine is switched off. */
const GRACE_SECONDS = 900;

/**
 * Gives the ports that the node was serving. The ports open again with a restart, and by themselves some time after
 * `drainSeconds`, so a run that is killed leaves no node out of its pools for good.
 */
export async function leavePools(machine: Connection, ports: number[], drainSeconds = 0): Promise<number[]> {
  if (ports.length === 0) return [];
  const { name, address } = machine.host;
  const { status, stdout, stderr } = await asRoot(
    machine,
    closePorts(address, ports, drainSeconds + GRACE_SECONDS),
  );
  if (status !== 0 && status !== SSH_FAILED) {
    console.warn(`warning: ${name} stays in its load balancers' pools until it goes down: ${stderr.trim()}`);
  }
  return (stdout.match(/^\d+$/gm) ?? []).map(Number);
}

/** An exit status that neither ssh nor sudo gives. */
const STILL_CLOSED = 3;

/** A machine that does not answer is passed over, as its ports open with its next boot. */
export async function rejoinPools(machine: Connection): Promise<void> {
  const { status, stderr } = await asRoot(
    machine,
    `${START}\ntrap 'exit ${STILL_CLOSED}' ERR\n${OPEN_PORTS}`,
  );
  if (status === STILL_CLOSED) {
    throw new Error(
      `${machine.host.name} can't rejoin its load balancers' pools, so no further machine is taken down: ${stderr.trim()}\n` +
        "Restart the machine, and run `pulumi up` again.",
    );
  }
}

/** Waits until the ports serve and the balancers have had time to notice. Otherwise gives the reason. */
export async function awaitServing(machine: Connection, ports: number[], timeoutSeconds: number) {
  if (ports.length === 0) return undefined;
  const checks = ports.map(
    (port) =>
      `${accepts(machine.host.address, `${port}`)} || { echo "port ${port} does not serve again"; exit 1; }`,
  );
  return waitUntil(machine, [...checks, `sleep ${NOTICE_SECONDS}`].join("\n"), timeoutSeconds);
}
