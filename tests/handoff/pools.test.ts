// Where each hand-off puts a group's labels and taints.
import { parse } from "yaml";
import { renderK0sctl, renderKubeOne, renderKubespray, renderRancher, renderTalos } from "kube-foundation";
import { described } from "../support/hand-offs";

const [cluster, access] = described(["control-1", "control-2", "db-1"], { podCidr: "10.244.0.0/16" });
const labels = { tier: "db", "node-role.kubernetes.io/db": "" };
Object.assign(cluster.nodes[2], { labels, taints: ["dedicated=db:NoSchedule"] });

const withProviderIds = {
  ...cluster,
  nodes: cluster.nodes.map((node) => ({ ...node, providerId: `openstack:///${node.name}` })),
};

test("KubeOne and Kubespray set labels through the API, and so get them all", () => {
  expect(JSON.parse(renderKubeOne(cluster, access)).kubeone_static_workers.value.db.labels).toEqual(labels);
  expect(parse(renderKubespray(cluster, access), { logLevel: "error" }).all.hosts["k-db-1"]).toMatchObject({
    node_labels: labels,
    node_taints: ["dedicated=db:NoSchedule"],
  });
});

test("k0s gets only the labels that a kubelet may set, as any other would end the kubelet", () => {
  expect(parse(renderK0sctl(cluster, access)).spec.hosts.map(({ installFlags }) => installFlags)).toEqual([
    undefined,
    undefined,
    ["--labels=tier=db", "--taints=dedicated=db:NoSchedule"],
  ]);
});

describe.each([
  ["k3s", 6443],
  ["rke2", 9345],
])("%s", (name, port) => {
  test("has a file for each node", () => expect(renderRancher(name, withProviderIds)).toMatchSnapshot());

  test("has every node join through the balancer, even the first server", () => {
    const { nodes, firstServer } = renderRancher(name, cluster);
    for (const config of Object.values(nodes).map((text) => parse(text))) {
      expect([config.server, config["cluster-init"]]).toEqual([`https://api-int.k.test:${port}`, undefined]);
    }
    expect(parse(firstServer).server).toBeUndefined();
  });

  test("lets servers take pods only in a cluster without workers", () => {
    const taintsOf = (nodes) => parse(renderRancher(name, { ...cluster, nodes }).firstServer)["node-taint"];
    expect(taintsOf(cluster.nodes)).toEqual(["node-role.kubernetes.io/control-plane:NoSchedule"]);
    expect(taintsOf(cluster.nodes.slice(0, 2))).toBeUndefined();
  });
});

test("Talos gets one patch for each group", () => expect(renderTalos(cluster)).toMatchSnapshot());
