// Network namespaces on one bridge, which stand in for machines. Nothing leads out of them.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { succeed } from "./stack";

export class Lan {
  bridge = `kube-foundation-${randomBytes(4).toString("hex")}`;
  namespaces = [this.bridge];
  processes = [];

  static async create() {
    const lan = new Lan();
    await succeed(["ip", "netns", "add", lan.bridge]);
    await ip(lan.bridge, ["link add br0 up type bridge"]);
    return lan;
  }

  /** Gives the command that runs another on a new machine with these addresses, each in a /16. */
  async machine(name, ...addresses) {
    const namespace = `${this.bridge}-${name}`;
    await succeed(["ip", "netns", "add", namespace]);
    this.namespaces.push(namespace);
    await ip(this.bridge, [
      `link add name ${name} up master br0 type veth peer name eth0 netns ${namespace}`,
    ]);
    const assigned = addresses.map((address) => `address add ${address}/16 dev eth0`);
    await ip(namespace, ["link set lo up", "link set eth0 up", ...assigned]);
    return ["ip", "netns", "exec", namespace];
  }

  /** Starts a program that runs until the network goes. */
  start(command) {
    const child = background(command);
    this.processes.push(child);
    return child;
  }

  async remove() {
    await Promise.all(this.processes.map((child) => child.end()));
    for (const namespace of this.namespaces) await succeed(["ip", "netns", "delete", namespace]);
  }
}

const ip = (namespace, commands) =>
  succeed(["ip", "-n", namespace, "-batch", "-"], { input: commands.join("\n") });

/** A running program. `printed()` is all of its output so far, and `end()` stops it. */
export function background([program, ...args]) {
  const child = spawn(program, args);
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  return Object.assign(child, {
    printed: () => output,
    async end() {
      child.kill();
      await closed;
    },
  });
}
