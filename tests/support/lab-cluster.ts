// A stack that installs Kubernetes on the libvirt lab's guests.
import { kubectlFor, LAB_INSTALL, nodeStates } from "./kubernetes";
import { labImage, LibvirtLab } from "./libvirt-lab";

const patient = { readyTimeoutSeconds: 1800 };

export class LabCluster {
  static async start(imageName = "kubernetes") {
    const image = await labImage(imageName);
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

  kubectl = (...args) => kubectlFor(this.stack)(...args);

  async get(...args) {
    return JSON.parse(await this.kubectl("get", ...args, "--output", "json"));
  }

  nodes() {
    return nodeStates(this.kubectl);
  }
}
