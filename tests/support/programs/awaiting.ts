// A program that awaits between its components, in a promise that Pulumi is not told of.
import * as pulumi from "@pulumi/pulumi";
import { setTimeout as sleep } from "node:timers/promises";
import { ClusterNetwork, NodeGroup } from "kube-foundation";

async function main() {
  const network = new ClusterNetwork("network", { clusterName: pulumi.getStack(), mtu: 1300 });
  const config = new pulumi.Config();
  const dependsOn = config.getBoolean("deadlock") ? [network] : [];
  if (dependsOn.length === 0) {
    await new Promise((resolve) => network.subnets.nodes.id.apply(resolve));
    await sleep(1000);
  }
  const workers = config.getObject<object>("workers");
  const machine = { role: "worker", nodes: 1, flavor: "small", image: "blank" } as const;
  if (workers) new NodeGroup("workers", { ...machine, network, ...workers }, { dependsOn });
}

void main();
