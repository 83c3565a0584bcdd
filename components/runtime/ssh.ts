import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run, type RunOptions, type RunResult } from "./run";
import { renderKnownHosts, renderSshConfig, type SshHost } from "../model/ssh";

/** All that it takes to log in to one machine. */
export interface Connection {
  host: SshHost;
  /** One key, or several in a row, which are tried in that order. */
  privateKey: string;
}

/** The status with which `ssh` says that it could not connect or log in. */
export const SSH_FAILED = 255;

const BATCH_OPTIONS =
  "Host *\n  BatchMode yes\n  ConnectTimeout 20\n  ServerAliveInterval 15\n  LogLevel ERROR\n";

/** Runs a command with OpenSSH, under the pinned host keys. Secrets belong in `input`, never in `command`. */
export async function runOverSsh(
  { host, privateKey }: Connection,
  command: string,
  options: Pick<RunOptions, "input" | "timeoutSeconds"> = {},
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
    return await run("ssh", ["-F", config, host.name, command], options);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
