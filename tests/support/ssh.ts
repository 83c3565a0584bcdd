import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "./stack";

/** Gives a function that runs a command on a machine of the stack, by the stack's own SSH outputs. */
export async function sshTo(stack, within = stack.within) {
  const { cluster, sshPrivateKey, sshConfig, knownHosts } = await stack.outputs();
  writeFileSync(join(stack.folder, `${cluster.name}.key`), sshPrivateKey, { mode: 0o600 });
  writeFileSync(join(stack.folder, `${cluster.name}.known_hosts`), knownHosts);
  writeFileSync(join(stack.folder, "ssh_config"), sshConfig);
  const ssh = [...within, "ssh", "-F", "ssh_config", "-o", "BatchMode=yes"];
  return async (machine: string, command: string): Promise<string> =>
    (await succeed([...ssh, machine, command], { cwd: stack.folder, env: stack.env })).trim();
}
