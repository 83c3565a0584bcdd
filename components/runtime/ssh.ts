import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { poll } from "./poll";
import { run, type RunOptions, type RunResult } from "./run";
import { renderKnownHosts, renderSshConfig, type SshHost, STACK_USER } from "../model/ssh";

/** All that it takes to log in to one machine. */
export interface Connection {
  host: SshHost;
  /** One key, or several in a row, which are tried in that order. */
  privateKey: string;
}

/** The status with which `ssh` says that it could not connect or log in. */
export const SSH_FAILED = 255;

/** sshd starts refusing connections when ten logins are in progress, and all of a step's may pass through one bastion. */
export const LOGINS_AT_ONCE = 5;

const BATCH_OPTIONS =
  "Host *\n  BatchMode yes\n  ConnectTimeout 20\n  ServerAliveInterval 15\n  LogLevel ERROR\n";

const LONGEST_QUEUE_SECONDS = 120;

/**
 * A bastion's sshd drops some connections while ten or more are logging in (`MaxStartups`). It does so before its
 * greeting, so the command has not started and may be sent again. A machine behind it that is down fails differently.
 */
function wasTurnedAway({ status, stderr }: RunResult): boolean {
  return (
    status === SSH_FAILED &&
    /kex_exchange_identification|by UNKNOWN port/.test(stderr) &&
    !/stdio forwarding failed|Permission denied|connect to host|Host key verification|timed out/.test(stderr)
  );
}

/** Says that `ssh` failed with this message, and what that most often means. */
export function noAnswer(said: string): string {
  if (said === "" || said.includes("no matching host key")) {
    return "SSH does not answer, or takes none of the stack's keys, as on a FIPS image without `machines.keyType: ecdsa`";
  }
  const hint = `. If sshd has AllowUsers or AllowGroups, they must name ${STACK_USER}`;
  return `SSH does not answer (${said})${said.includes("Permission denied") ? hint : ""}`;
}

/** Runs a command with OpenSSH, under the pinned host keys. Secrets belong in `input`, never in `command`. */
export async function runOverSsh(
  { host, privateKey }: Connection,
  command: string,
  options: Pick<RunOptions, "input" | "inputFile" | "outputFile" | "timeoutSeconds"> = {},
): Promise<RunResult> {
  const folder = await mkdtemp(join(tmpdir(), "kube-foundation-ssh-"));
  try {
    const files = { privateKey: join(folder, "key"), knownHosts: join(folder, "known_hosts") };
    const config = join(folder, "config");
    const keys = privateKey.split(/^(?=-----BEGIN )/m);
    const further = keys.slice(1).map((_, index) => `${files.privateKey}-${index}`);
    for (const [index, file] of [files.privateKey, ...further].entries()) {
      await writeFile(file, keys[index] ?? "", { mode: 0o600 });
    }
    const identities = further.map((file) => `  IdentityFile "${file}"\n`).join("");
    await writeFile(files.knownHosts, renderKnownHosts([host]));
    await writeFile(config, renderSshConfig([host], files) + BATCH_OPTIONS + identities);
    return await poll(() => run("ssh", ["-F", config, host.name, command], options), {
      until: (result) => !host.via || !wasTurnedAway(result),
      timeoutSeconds: Math.min(options.timeoutSeconds || Infinity, LONGEST_QUEUE_SECONDS),
      // At random, so that those who were turned away together don't return together.
      intervalSeconds: 0.5 + 2 * Math.random(),
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
