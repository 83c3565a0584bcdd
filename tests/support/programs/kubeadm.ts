// A KubeadmCluster on machines that are only random ids, wired as the backends wire theirs.
import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { writeFileSync } from "node:fs";
import {
  type CloudAccess,
  ClusterLogin,
  KubeadmCluster,
  type KubeadmClusterArgs,
} from "kube-foundation/libvirt";
import { IN_SEQUENCE, Rollout } from "../../../dist/machines/rollout/rollout";
import { storedResources } from "../../../dist/runtime/stack-state";

const config = new pulumi.Config();
const install = config.requireObject<Omit<KubeadmClusterArgs, "login">>("install");
const login = new ClusterLogin("login");
const kubernetes = new KubeadmCluster("kubernetes", { ...install, login });
const parent = new pulumi.ComponentResource("kube-foundation:index:StandIns", "machines");

/** Each node's generation, by a key such as `control-1` or `workers-1`. */
const nodes = Object.entries(config.requireObject<Record<string, string>>("nodes")).sort();
/** The workers' size, whose change stands for a restart. */
const size = config.get("size") ?? "small";
const maxUnavailable = config.getNumber("maxUnavailable") ?? 1;
/** The labels and taints of the workers. */
const pool = config.getObject<{ labels?: Record<string, string>; taints?: string[] }>("pool");
const cloud = config.getSecretObject<CloudAccess>("cloud");

async function built(key: string, generation: string) {
  const stored = await storedResources();
  const [boot, hardware] = [key, `size-${key}`].map(
    (name) => stored.find((each) => each.kind === "RandomId" && each.name === name)?.outputs.keepers,
  );
  return boot && { name: key, boot, outputs: hardware, rebuilt: boot.generation !== generation };
}

const [ofControlPlanes, ofWorkers] = [new Rollout(IN_SEQUENCE), new Rollout(maxUnavailable)];
for (const [key, generation] of nodes) {
  const isControlPlane = key.startsWith("control");
  (isControlPlane ? ofControlPlanes : ofWorkers).add((turn) => {
    const opts = { parent, deleteBeforeReplace: true, dependsOn: [...kubernetes.preparations, ...turn] };
    const machine = new RandomId(key, { byteLength: 4, keepers: { generation } }, opts);
    const hardware = isControlPlane
      ? machine
      : new RandomId(`size-${key}`, { byteLength: 4, keepers: { size } }, opts);
    const address = `10.9.0.${isControlPlane ? 1 : 2}${key.at(-1)}`;
    const host = pulumi.output({ name: `k-${key}`, address, user: "root", hostKey: "none" });
    // The stand-in for SSH learns from this file which machine has the name now.
    const id = machine.hex.apply((hex) => (writeFileSync(`${process.env.STAND_INS}/k-${key}.id`, hex), hex));
    const incarnation = pulumi.interpolate`${id} ${hardware.hex}`;
    const node = {
      key,
      isControlPlane,
      maxUnavailable,
      generation,
      host,
      ...{ labels: {}, taints: [], ...(!isControlPlane && pool) },
      providerId: () => pulumi.interpolate`openstack:///${machine.hex}`,
      machineId: machine.id,
      incarnation,
    };
    return kubernetes.addNode(
      { ...node, after: [machine] },
      {
        name: key,
        parent,
        built: built(key, generation),
        restarts: async ({ outputs }) => !isControlPlane && outputs?.size !== size,
        connection: { host, privateKey: login.privateKeys },
        timeoutSeconds: install.timeoutSeconds,
        guards: [],
        done: [machine, hardware],
      },
    );
  });
}

kubernetes.serve({ name: "k", api: { privateAddress: "192.0.2.2" }, networkMtu: 1500, cloud }, []);
