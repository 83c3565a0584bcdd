// Nodes that run the guests' image as containers, behind a real HAProxy. systemd, sshd, apt, containerd, the
// kubelet and kubeadm are real, and run at the host's speed on the host's kernel.
import { mkdirSync, mkdtempSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "./eventually";
import { writeHaproxyFiles } from "./haproxy";
import { Lan } from "./lan";
import { labImage } from "./libvirt-lab";
import { succeed, TestStack } from "./stack";

/** The address of the API in programs/kubeadm.ts. */
export const API_ADDRESS = "192.0.2.2";
/** The balancer's address in the nodes' network, which is their gateway too. */
export const BALANCER = "10.9.0.2";

const PROGRAMS = join(__dirname, "container-node");
const DISK_BYTES = 10 * 2 ** 30;
const PARTITION_OFFSET = 2 ** 20;

export class ContainerNodes {
  folder = mkdtempSync("/var/tmp/container-nodes-");
  members = [];

  static async start() {
    const nodes = new ContainerNodes();
    await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", join(nodes.folder, "key")]);
    nodes.lan = await Lan.create();
    nodes.balancer = await nodes.lan.machine("balancer", BALANCER, API_ADDRESS);
    nodes.within = await nodes.machine("client", "10.9.0.100");
    return nodes;
  }

  async machine(name, address) {
    const within = await this.lan.machine(name, address);
    await succeed([...within, "ip", "route", "add", "default", "via", BALANCER]);
    return within;
  }

  /** Boots the control plane of programs/kubeadm.ts that has this number. */
  async addControlPlane(number, imageName) {
    const [name, address] = [`k-control-${number}`, `10.9.0.1${number}`];
    const folder = join(this.folder, name);
    const disk = join(folder, "disk");
    mkdirSync(folder);
    const image = `file.driver=qcow2,file.file.filename=${await labImage(imageName)}`;
    await succeed([
      "qemu-img",
      "convert",
      "--image-opts",
      `driver=raw,offset=${PARTITION_OFFSET},${image}`,
      disk,
    ]);
    truncateSync(disk, DISK_BYTES);
    await succeed(["resize2fs", "-f", disk]);

    const network = `--net=/run/netns/${(await this.machine(name, address)).at(-1)}`;
    this.lan.start(["nsenter", network, join(PROGRAMS, "boot"), folder, name]);
    await eventually(() => this.on(name, "systemctl is-active multi-user.target"), 60);
    this.members.push({ name, address });
  }

  /** Starts HAProxy in front of the control planes, with the defaults of a stack. */
  startBalancer() {
    const listeners = [{ port: 6443, healthCheck: "readyz", members: this.members }];
    const config = writeHaproxyFiles(this.folder, { name: "lb", address: BALANCER, listeners });
    return this.lan.start([...this.balancer, "haproxy", "-f", config]);
  }

  get env() {
    return { ...process.env, PATH: `${PROGRAMS}:${process.env.PATH}`, STAND_INS: this.folder };
  }

  /** Runs a command as root on a node. */
  async on(name, command) {
    return (await succeed([...this.within, "ssh", "-F", "none", name, command], { env: this.env })).trim();
  }

  /** A stack of programs/kubeadm.ts. */
  stack() {
    const { PATH, STAND_INS } = this.env;
    const options = {
      within: this.within,
      env: { PATH, STAND_INS },
      program: "tests/support/programs/kubeadm.ts",
    };
    return TestStack.create("k", {}, options);
  }

  async stop() {
    await this.lan.remove();
    rmSync(this.folder, { recursive: true });
  }
}
