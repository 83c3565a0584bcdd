// What the drills of a real upgrade share.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeAptRepository } from "./apt-repository";
import { INTERRUPTIONS } from "./faults";
import { kubernetesProgram, LAB_INSTALL, makeKubernetesPackages } from "./kubernetes";
import { succeed } from "./stack";

export const [OLD, NEW] = ["1.33.4", LAB_INSTALL.version];

/** The image's own programs would come before those of the packages. */
export const REMOVE_PROGRAMS =
  "#!/bin/sh -e\nsystemctl disable kubelet\nrm /usr/local/bin/kube* /etc/systemd/system/kubelet.service\n";

/** Makes an apt repository with both versions under `parent`. Gives its key, and the command that serves it on port 8000. */
export async function makeUpgradeRepository(parent) {
  if (!existsSync(kubernetesProgram("kubeadm", OLD))) {
    const packages = ["node", "client"].map((name) => `kubernetes-${name}=${OLD}`);
    await succeed([
      ...`micromamba create -qy -p /opt/kubernetes-${OLD} --override-channels -c conda-forge`.split(" "),
      ...packages,
    ]);
  }
  const folder = join(parent, "repository");
  const key = await makeAptRepository(await makeKubernetesPackages(parent, [OLD, NEW]), folder);
  return { key, server: ["python3", "-m", "http.server", "--directory", folder, "8000"] };
}

/** Kills the run once `isMidway`, and runs it again. */
export async function upgradeKilledOnce(stack, isMidway) {
  const moment = () =>
    sleep(15_000)
      .then(isMidway)
      .catch(() => false);
  await INTERRUPTIONS["kill -9"](stack, ["up"], moment);
  await stack.pulumi("cancel", "--yes");
  await stack.up();
}

/** Gives the control planes' containers. `kubectl` runs that program against the stack's cluster. */
export async function expectUpgraded(stack, kubectl) {
  const list = async (...args) => JSON.parse(await kubectl("get", "--output", "json", ...args)).items;
  const versions = (await list("nodes")).map(
    ({ spec, status }) => spec.unschedulable ?? status.nodeInfo.kubeletVersion,
  );
  expect(new Set(versions)).toEqual(new Set([`v${NEW}`]));
  const pods = await list("pods", "--namespace", "kube-system", "--selector", "tier=control-plane");
  const containers = pods.flatMap(({ spec }) => spec.containers);
  expect(new Set(containers.map(({ image }) => image.split(":")[1]))).toEqual(
    new Set([`v${NEW}`, "3.6.5-0"]),
  );
  expect((await stack.preview()).changes).toEqual([]);
  return containers;
}
