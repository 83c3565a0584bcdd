import { setTimeout as sleep } from "node:timers/promises";
import { type Connection, runOverSsh, SSH_FAILED } from "./ssh";

/** Succeeds once cloud-init, where the machine has it, has finished on this boot. */
export const BOOTED = "! command -v cloud-init >/dev/null || test -e /run/cloud-init/result.json";

/** Waits until `command` succeeds on the machine. After `timeoutSeconds`, returns why it still does not. */
export async function waitUntil(
  connection: Connection,
  command: string,
  timeoutSeconds: number,
): Promise<string | undefined> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  for (;;) {
    const { status, stdout, stderr } = await runOverSsh(connection, command, { timeoutSeconds: 90 });
    if (status === 0) return undefined;
    if (Date.now() >= deadline) {
      const said = (stderr + stdout).trim();
      return status === SSH_FAILED || status === null ? `SSH does not answer (${said})` : said;
    }
    await sleep(2000);
  }
}
