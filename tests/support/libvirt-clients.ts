// Other computers around a libvirt lab, each a network namespace.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "./eventually";
import { background } from "./lan";
import { type LibvirtLab, labScript } from "./libvirt-lab";
import { execute, succeed } from "./stack";

export const ip = (namespace: string, command: string) =>
  succeed(["ip", "-n", namespace, ...command.split(" ")]);

/** A computer with `address` at the end of a link from the lab's host. Gives the command that runs another on it. */
export async function client(
  lab: LibvirtLab,
  link: string,
  address: string,
  hostSide: string,
  gateway?: string,
) {
  const namespace = await lab.addNamespace(link);
  await ip(lab.namespace, `link add ${link} up type veth peer eth0 netns ${namespace}`);
  await ip(lab.namespace, hostSide);
  const steps = ["link set lo up", "link set eth0 up", `address add ${address} dev eth0`];
  for (const step of steps) await ip(namespace, step);
  if (gateway) await ip(namespace, `route add default via ${gateway}`);
  return ["ip", "netns", "exec", namespace];
}

/** One in the /24 that starts with `range`, which the lab's host routes. */
export const routedClient = (lab: LibvirtLab, link: string, range: string) =>
  client(lab, link, `${range}.2/24`, `address add ${range}.1/24 dev ${link}`, `${range}.1`);

const ANSWER = String.raw`const answer = (socket) =>
  socket.on("error", () => {}).once("data", () => socket.end("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"));
const listening = process.argv.slice(1).map((port) => events.once(net.createServer(answer).listen(port), "listening"));
Promise.all(listening).then(() => console.log("ready"));`;

/** Starts a server that answers whatever it is sent on these TCP ports. Its `end()` stops it. */
export async function answerOn(within: string[], ports: number[]) {
  const server = background([...within, process.execPath, "-e", ANSWER, ...ports.map(String)]);
  await eventually(() => expect(server.printed()).toBe("ready\n"));
  return server;
}

/** Those of `targets`, each `address/port`, that take a connection. */
export async function reached(within: string[], targets: string[]) {
  const connect = (target: string) =>
    execute([...within, "timeout", "8", "bash", "-c", `: </dev/tcp/${target}`]);
  const results = await Promise.all(targets.map(connect));
  return targets.filter((_, i) => results[i]?.ok);
}

/** Starts an sshd on the lab's host, and gives the URI that goes through it. */
export async function remoteUri(lab: LibvirtLab, address: string) {
  const file = (name: string) => join(lab.folder, name);
  for (const key of ["host-key", "own-key"])
    await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file(key)]);
  writeFileSync(file("known_hosts"), `[${address}]:2222 ${readFileSync(file("host-key.pub"), "utf8")}`);
  const ssh = `#!/bin/sh\nexec ssh -F none -o UserKnownHostsFile=${file("known_hosts")} "$@"\n`;
  writeFileSync(file("ssh"), ssh, { mode: 0o755 });
  const options = [
    `ListenAddress ${address}:2222`,
    `HostKey ${file("host-key")}`,
    `AuthorizedKeysFile ${file("own-key.pub")}`,
    "StrictModes no",
    "PasswordAuthentication no",
    `SetEnv HOME=${lab.folder}`,
  ];
  writeFileSync(file("sshd_config"), options.join("\n"));
  await succeed([labScript, "sshd", lab.folder, "-f", file("sshd_config")]);
  return `qemu+ssh://root@${address}:2222/system?keyfile=${file("own-key")}&command=${file("ssh")}`;
}
