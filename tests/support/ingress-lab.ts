// An ingress on real guests. Its web servers run on the lab's host, which spares the guests for them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { curlAt } from "./curl";
import { keyPair } from "./key-pair";
import { apiStandIn, labImage, LibvirtLab } from "./libvirt-lab";

export const HOST = "10.20.0.1";
export const ENDPOINT = "10.20.0.2";

/** On a busy host an emulated guest takes longer than the default. */
const PATIENT = { readyTimeoutSeconds: 1500 };

/** A route to the web servers on the host. */
export const toHost = (port, route) => ({ addresses: [HOST], port, ...route });

export class IngressLab {
  static async start() {
    const bench = new IngressLab();
    bench.image = await labImage();
    bench.lab = await LibvirtLab.start();
    bench.curl = curlAt(bench.lab.within, ENDPOINT);
    const { certificate, key } = keyPair(["servers.test"]);
    bench.lab.serve(
      process.execPath,
      join(__dirname, "web-server.js"),
      bench.file("servers.pem", certificate + key),
    );
    return bench;
  }

  settings(ingress, { nodes = 1, balancers = 1, healthCheck = "tcp" } = {}) {
    const userData = `#cloud-config\n${stringify(apiStandIn)}`;
    return {
      backend: "libvirt",
      image: this.image,
      nodeGroups: {
        control: { role: "control-plane", nodes, cpus: 1, memoryMiB: 384, userData, ...PATIENT },
      },
      // A TLS handshake each second is much work for an emulated guest.
      api: { healthCheck },
      libvirt: { balancers, balancer: PATIENT },
      ingress,
    };
  }

  file(name, text) {
    const path = join(this.lab.folder, name);
    writeFileSync(path, text);
    return path;
  }

  /** curl's options for trusting this certificate and no other. */
  trusting(certificate) {
    return ["--cacert", this.file("trusted.pem", certificate)];
  }

  /** Differs once any of these machines has restarted. */
  runs(...domains) {
    return Promise.all(domains.map((name) => this.lab.virsh("domid", name)));
  }
}
