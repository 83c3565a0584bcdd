import { createHash } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { makeAptRepository } from "./apt-repository";
import { apiStandIn, labImage, LibvirtLab, onProviderDriver } from "./libvirt-lab";
import { settingsOf, succeed } from "./stack";

export const PASSWORD = "it's a $ecret: #1";
const patient = { readyTimeoutSeconds: 1500 };
const GATEWAY = "10.20.0.1";
export const [control, worker, balancer] = ["dev-control-1", "dev-workers-1", "dev-lb-1"] as const;

/** The dev stack in a lab of its own, not yet up, on an image without HAProxy and with a repository that has it. */
export async function devStack() {
  const image = await labImage("stock");
  const lab = await LibvirtLab.start();
  const served = join(lab.folder, "served");
  const key = await makeAptRepository(join(dirname(image), "stock-packages"), served);
  symlinkSync(image, join(served, "stock.qcow2"));
  lab.serve("python3", "-m", "http.server", "--directory", served, "8000");
  await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", join(lab.folder, "alice-key")]);
  const checksum = createHash("sha256").update(readFileSync(image)).digest("hex");

  const settings = {
    ...settingsOf("Pulumi.dev.yaml"),
    // The provider driver checks no sum, and downloads by range requests, which this server lacks.
    image: onProviderDriver ? image : "http://127.0.0.1:8000/stock.qcow2",
    libvirt: { imageChecksum: onProviderDriver ? undefined : checksum, balancer: patient },
    sshKeys: [readFileSync(join(lab.folder, "alice-key.pub"), "utf8")],
    machines: {
      user: "alice",
      password: PASSWORD,
      repositories: { lab: { type: "apt", url: `http://${GATEWAY}:8000/`, key } },
      packages: ["hello"],
      timezone: "Asia/Tokyo",
      ntp: [GATEWAY],
    },
  };
  const small = { cpus: 1, memoryMiB: 512, ...patient };
  Object.assign(settings.nodeGroups.control, small, { userData: `#cloud-config\n${stringify(apiStandIn)}` });
  Object.assign(settings.nodeGroups.workers, small, { diskGiB: 4, dataDisks: { state: { sizeGiB: 1 } } });
  return { lab, settings, stack: await lab.stack("dev", settings) };
}
