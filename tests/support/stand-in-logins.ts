// A real sshd and sudo, with the accounts and keys that cloud-init would make from a machine's user data.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { lastPartOf } from "../../components/machines/mime";
import { eventually } from "./eventually";
import { background } from "./lan";
import { execute, succeed } from "./stack";

// The libvirt lab unpacks sshd.
const PROGRAMS = "/opt/libvirt-lab/usr/sbin";

// All of this exists only in the mount namespace that sshd runs in.
const BOOT = `
  for path in etc/passwd etc/sudoers etc/ssh home var/lib; do mount --bind "$1/$path" "/$path"; done
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir /run/sshd /run/cloud-init
  echo '{"v1": {"errors": []}}' >/run/cloud-init/result.json
  exec ${PROGRAMS}/sshd -D -e`;

const SUDOERS = `Defaults !fqdn, secure_path=${PROGRAMS}:/usr/sbin:/usr/bin\nALL ALL=(ALL) NOPASSWD:ALL\n`;

/** Makes a person's key pair in `folder`. */
export async function personIn(folder, name) {
  const file = join(folder, name);
  await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", file]);
  return { file, publicKey: readFileSync(`${file}.pub`, "utf8").trim() };
}

/** `within` runs a command where `address` is. `sshd` has further lines for its configuration. */
export async function machineFrom(userData, { folder, within, address, sshd = [] }) {
  const root = mkdtempSync(join(folder, "machine-"));
  const write = (path, text, mode = 0o644) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode });
  };
  const { users: all, ssh_keys: hostKey } = parse(lastPartOf(userData), { version: "1.1" });
  const users = all.filter((user) => user !== "default");
  const accounts = users.map(
    ({ name }, index) => `${name}:*:${4300 + index}:4300::/home/${name}:/bin/bash\n`,
  );
  write("etc/passwd", ["root:*:0:0::/:/bin/sh\nsshd:*:4241:4241::/:/bin/false\n", ...accounts].join(""));
  write("etc/sudoers", SUDOERS, 0o440);
  write("etc/ssh/host_key", hostKey.ed25519_private, 0o600);
  write("etc/ssh/sshd_config", [`ListenAddress ${address}`, "HostKey /etc/ssh/host_key", ...sshd].join("\n"));
  write("var/lib/cloud/instance/user-data.txt", userData, 0o600);
  for (const [index, { name, ssh_authorized_keys: keys }] of users.entries()) {
    mkdirSync(join(root, "home", name), { recursive: true });
    if (keys) write(`home/${name}/.ssh/authorized_keys`, `${keys.join("\n")}\n`, 0o600);
    await succeed(["chown", "-R", `${4300 + index}`, join(root, "home", name)]);
  }

  let server;
  const machine = {
    /** Where a path of the machine is on this one. */
    pathOf: (path) => join(root, path),
    async start() {
      server = background([...within, "unshare", "--mount", "sh", "-ec", BOOT, "sh", root]);
      await eventually(() => expect(server.printed()).toContain("Server listening"));
    },
    stop: () => server.end(),
    /** How often somebody has connected since it started. */
    connections: () =>
      server.printed().match(/^(Accepted|Connection closed by authenticating)/gm)?.length ?? 0,
    /** Whether the private key in `file` logs in to the account. */
    async admits(file, user = "kube-foundation") {
      const options = ["BatchMode=yes", "IdentitiesOnly=yes", "UserKnownHostsFile=/dev/null"];
      const ssh = [
        "ssh",
        "-F",
        "none",
        "-i",
        file,
        ...[...options, "StrictHostKeyChecking=no"].map((each) => `-o${each}`),
      ];
      const { ok, output } = await execute([...within, ...ssh, `${user}@${address}`, "true"]);
      if (!ok) expect(output).toContain("Permission denied");
      return ok;
    },
  };
  await machine.start();
  return machine;
}

/** Writes the stack's `sshPrivateKey` to a new file, and gives its path. */
export async function stackKeyOf(stack) {
  const file = join(mkdtempSync(join(stack.folder, "key-")), "key");
  writeFileSync(file, (await stack.outputs()).sshPrivateKey, { mode: 0o600 });
  return file;
}

/** Takes out of the state what release 0.1.0 did not have. */
export async function forgetKeyRecords(stack) {
  const state = JSON.parse(await stack.state());
  const isNew = (urn) => /:(Keyring|AuthorizedKeys)::/.test(urn);
  state.deployment.resources = state.deployment.resources.filter(({ urn }) => !isNew(urn));
  const input = JSON.stringify(state, (_, value) =>
    Array.isArray(value) ? value.filter((each) => typeof each !== "string" || !isNew(each)) : value,
  );
  await stack.importState(input);
}
