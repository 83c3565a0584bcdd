// Clusters that other projects' examples describe, in this package's settings.
import { parse } from "yaml";
import { mockStack, OFFICE, uuidOf } from "../support/mock-cloud";

const group = (role, nodes, own = {}) => ({ role, nodes, flavor: "medium", ...own });

test("tkam8/kubespray-kubevirt: an existing subnet, a second network and a route reflector, without Octavia or floating IPs", async () => {
  const networks = ["vm-traffic"];
  const stack = await mockStack({
    distribution: "kubespray",
    network: {
      existing: { subnetId: "their-nodes" },
      directSsh: true,
      cni: "calico-native",
      podCidr: "10.244.0.0/16",
    },
    api: { mode: "virtual-ip", flavor: "small", public: false },
    nodeGroups: {
      control: group("control-plane", 1),
      workers: group("worker", 2, { networks }),
      reflector: group("worker", 1, {
        labels: { "route-reflector": true },
        taints: ["reflector:NoSchedule"],
      }),
    },
  });
  const made = (kind) => stack.all(kind).map(({ name }) => name);
  expect(["FloatingIp", "LoadBalancer", "Network"].flatMap(made)).toEqual([]);
  expect(made("InterfaceAttach").sort()).toEqual(["workers-1.vm-traffic", "workers-2.vm-traffic"]);
  const { hosts } = parse((await stack.result()).kubespray, { logLevel: "error" }).all;
  expect(hosts["test-reflector-1"].node_labels["route-reflector"]).toBe("true");
});

test("remche/terraform-openstack-rke2: one worker is an edge node with a public address", async () => {
  const rules = [80, 443].map((ports) => ({ ports, from: "0.0.0.0/0" }));
  const stack = await mockStack({
    distribution: "rke2",
    bastion: { flavor: "small" },
    nodeGroups: {
      servers: group("control-plane", 1),
      workers: group("worker", 2),
      edge: group("worker", 1, { floatingIps: true, rules, labels: { edge: true } }),
    },
  });
  const { cluster, rke2 } = await stack.result();
  expect(cluster.nodes.filter(({ publicAddress }) => publicAddress).map(({ name }) => name)).toEqual([
    "test-edge-1",
  ]);
  expect(stack.admitted("edge")).toContain("tcp 443 from 0.0.0.0/0");
  expect(parse(rke2.nodes["test-edge-1"])["node-label"]).toContain("edge=true");
});

test("kOps: a dotted name, Weave's ports, and a volume for each of two etcds", async () => {
  const etcd = (name) => [name, { sizeGiB: 20, mount: `/var/lib/etcd-${name}` }];
  const weave = [{ ports: 6783 }, { protocol: "udp", ports: "6783-6784" }];
  const stack = await mockStack({
    clusterName: "my-cluster",
    api: { names: ["api.my-cluster.k8s.local"] },
    network: { rules: weave },
    nodeGroups: {
      control: group("control-plane", 3, { dataDisks: Object.fromEntries(["main", "events"].map(etcd)) }),
      nodes: group("worker", 1),
    },
  });
  expect((await stack.result()).cluster.certSans).toContain("api.my-cluster.k8s.local");
  expect(stack.admitted("network.nodes")).toContain("udp 6783-6784 from network.nodes");
  expect(stack.one("Instance", "control-3").inputs.userData).toMatch(/mount_disk .*\/var\/lib\/etcd-events/);
});

test("cluster-api-provider-stackit: kubeadm behind a bastion, for a cloud controller that is installed later", async () => {
  const registration = "nodeRegistration: { kubeletExtraArgs: [{ name: cloud-provider, value: external }] }";
  const kubeadm = ["Init", "Join"]
    .map((kind) => `kind: ${kind}Configuration\n${registration}\n`)
    .join("---\n");
  const stack = await mockStack({
    backend: "stackit",
    stackit: { projectId: uuidOf("project") },
    image: uuidOf("ubuntu"),
    sshAllowedCidrs: [OFFICE],
    machines: { userData: "#cloud-config\npackages: [tmux]" },
    bastion: { flavor: "g2i.4" },
    network: { podCidr: "192.168.0.0/16" },
    install: { version: "1.34.3", kubeadm },
    nodeGroups: {
      control: group("control-plane", 1, { diskGiB: 50 }),
      workers: group("worker", 1, { diskGiB: 50 }),
    },
  });
  expect(stack.one("Server", "cluster-bastion").inputs.userData).toContain("tmux");
  expect(stack.one("KubeadmJoin", "kubernetes-workers-1").inputs.plan.kubeadm).toContain("cloud-provider");
});
