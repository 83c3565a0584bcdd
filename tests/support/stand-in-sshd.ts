// Nothing boots in the OpenStack lab without packets, so a real sshd at a machine's address, with its host key, stands in for it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inLab } from "./openstack-lab";

const ACCOUNTS = "sshd:*:4241:4241::/:/bin/false\nkube-foundation:*:4242:4242::/:/bin/sh\n";

// The accounts, the host name and /run exist only in the namespaces that sshd runs in. The libvirt lab unpacks sshd.
const BOOT = `
  ip address replace "$2/32" dev lo
  hostname "$3"
  mount --bind "$1/passwd" /etc/passwd
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir /run/sshd /run/cloud-init
  cp "$1/authorized_keys" /run/
  touch /run/cloud-init/result.json
  exec /opt/libvirt-lab/usr/sbin/sshd -D -e -f /dev/null -h "$1/host_key" -o "ListenAddress $2" -o "AuthorizedKeysFile /run/authorized_keys"`;

/** Starts the stand-in for the stack's machine `key`, such as `control-1`. Gives the function that stops it. */
export async function standInFor(stack, key, address) {
  const state = JSON.parse(await stack.state("--show-secrets"));
  const keyPair = (name) =>
    state.deployment.resources.find(({ urn }) => urn.endsWith(`PrivateKey::${name}`)).outputs;

  const folder = mkdtempSync(join(stack.folder, "sshd-"));
  const write = (file, text, mode) => writeFileSync(join(folder, file), text, { mode });
  write("host_key", JSON.parse(keyPair(`${key}-host-key`).privateKeyOpenssh.plaintext), 0o600);
  write("authorized_keys", keyPair("login").publicKeyOpenssh, 0o644);
  write("passwd", readFileSync("/etc/passwd", "utf8") + ACCOUNTS, 0o644);

  const [program, ...args] = [...inLab, "unshare", "--mount", "--uts", "sh", "-ec", BOOT, "sh"];
  const sshd = spawn(program, [...args, folder, address, `${stack.name}-${key}`]);
  const [said] = await once(sshd.stderr, "data");
  if (!`${said}`.includes("Server listening")) throw new Error(`sshd did not start: ${said}`);
  sshd.stderr.resume();
  return () => sshd.kill();
}
