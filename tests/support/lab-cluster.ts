// A stack that installs Kubernetes on the libvirt lab's guests.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubernetesProgram, LAB_INSTALL } from "./kubernetes";
import { labImage, LibvirtLab } from "./libvirt-lab";

const patient = { readyTimeoutSeconds: 1800 };

export class LabCluster {
  static async start() {
    const image = await labImage("kubernetes");
    const lab = await LibvirtLab.start();
    return Object.assign(new LabCluster(), { image, lab, stack: await lab.stack("k", {}) });
  }

  /** One control plane and one worker, unless told otherwise. One emulated processor does more than two. */
  configure({ control, workers, install, ...others } = {}) {
    return this.stack.configure({
      backend: "libvirt",
      image: this.image,
      nodeGroups: {
        control: { role: "control-plane", nodes: 1, cpus: 1, ...patient, ...control },
        workers: { role: "worker", nodes: 1, cpus: 1, memoryMiB: 1024, ...patient, ...workers },
      },
      libvirt: { balancer: patient },
      install: { ...LAB_INSTALL, ...install },
      ...others,
    });
  }

  /** With the stack's output, and nothing else. */
  async kubectl(...args) {
    const file = join(this.stack.folder, "kubeconfig");
    writeFileSync(file, (this.kubeconfig ??= (await this.stack.outputs()).kubeconfig));
    return this.lab.run(await kubernetesProgram("kubectl"), "--kubeconfig", file, ...args);
  }

  async get(...args) {
    return JSON.parse(await this.kubectl("get", ...args, "--output", "json"));
  }

  async nodes() {
    const isReady = ({ type, status }) => type === "Ready" && status === "True";
    return (await this.get("nodes")).items.map(
      ({ metadata, status }) => `${metadata.name} ${status.conditions.some(isReady) ? "Ready" : "NotReady"}`,
    );
  }
}
