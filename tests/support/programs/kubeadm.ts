// A KubeadmCluster on machines that are only a random id, wired as the backends wire theirs.
import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { writeFileSync } from "node:fs";
import { ClusterLogin, KubeadmCluster, type KubeadmClusterArgs } from "kube-foundation/libvirt";

const config = new pulumi.Config();
const install = config.requireObject<Omit<KubeadmClusterArgs, "login">>("install");
const kubernetes = new KubeadmCluster("kubernetes", { ...install, login: new ClusterLogin("login") });

/** Each node's generation, by a key such as `control-1` or `workers-1`. */
const nodes = Object.entries(config.requireObject<Record<string, string>>("nodes")).sort();

let turn: pulumi.Resource[] = [];
for (const [key, generation] of nodes) {
  const isControlPlane = key.startsWith("control");
  const machine = new RandomId(
    key,
    { byteLength: 4, keepers: { generation } },
    { deleteBeforeReplace: true, dependsOn: [...kubernetes.preparations, ...(isControlPlane ? turn : [])] },
  );
  const address = `10.9.0.${isControlPlane ? 1 : 2}${key.at(-1)}`;
  const host = pulumi.output({ name: `k-${key}`, address, user: "root", hostKey: "none" });
  // The stand-in for SSH learns from this file which machine has the name now.
  const id = machine.hex.apply((hex) => (writeFileSync(`${process.env.STAND_INS}/k-${key}.id`, hex), hex));
  const node = {
    key,
    isControlPlane,
    generation,
    host,
    machineId: machine.id,
    incarnation: id,
    after: [machine],
  };
  turn = [kubernetes.addNode(node)];
}

kubernetes.serve({ name: "k", api: { privateAddress: "192.0.2.2" }, networkMtu: 1500 }, []);
