import { parse } from "yaml";
import { mockStack } from "../support/mock-cloud";
import { settingsOf } from "../support/stack";

const outputsWith = async (settings) => (await mockStack(settings)).result();

test("on OpenStack, the hand-offs go through the bastion, under the stack's host keys", async () => {
  const network = { cni: "cilium", podCidr: "10.244.0.0/16" };
  const outputs = await outputsWith({ bastion: { flavor: "small" }, network });
  const { bastion, bastion_host_key, private_address, ssh_hosts_keys } = JSON.parse(outputs.kubeone)
    .kubeone_hosts.value.control_plane;

  expect(bastion).toBe(outputs.bastionAddress);
  expect(outputs.knownHosts).toContain(`,${bastion} ssh-ed25519 ${bastion_host_key}\n`);
  expect(outputs.knownHosts).toContain(`,${private_address[2]} ssh-ed25519 ${ssh_hosts_keys[2]}\n`);
  expect(parse(outputs.kubespray).all.vars).toMatchObject({
    kube_network_plugin: "cilium",
    kube_pods_subnet: network.podCidr,
  });
  expect(parse(outputs.k0sctl).spec.hosts.map(({ openSSH }) => openSSH.options.ProxyCommand)).toEqual(
    Array(5).fill(expect.stringMatching(`StrictHostKeyChecking=yes .*@${bastion}$`)),
  );
});

test.each([
  [{ subnetId: "their-nodes" }, "10.21.0.3"],
  [{ subnetId: "their-nodes", routerId: "their-router" }, "203.0.113.3"],
])("on %j, KubeOne gets the endpoint %s, which the nodes can reach", async (existing, endpoint) => {
  const { value } = JSON.parse((await outputsWith({ network: { existing } })).kubeone).kubeone_api;
  expect(value.endpoint).toBe(endpoint);
  expect([endpoint, ...value.apiserver_alternative_names].sort()).toEqual(["10.21.0.3", "203.0.113.3"]);
});

test("on libvirt, they hold the nodes and not the balancer", async () => {
  const outputs = await outputsWith({
    backend: "libvirt",
    image: "/images/debian.qcow2",
    network: { podCidr: "10.244.0.0/16" },
    nodeGroups: { control: { role: "control-plane", nodes: 1 } },
  });
  expect(Object.keys(parse(outputs.kubespray).all.hosts)).toEqual(["test-control-1"]);
  expect(parse(outputs.kubeadm)).toMatchObject({
    controlPlaneEndpoint: "api.test.internal:6443",
    networking: { podSubnet: "10.244.0.0/16" },
  });
});

test("nodes without SSH have no hand-off that logs in", async () => {
  const names = Object.keys(await outputsWith({ distribution: "talos" }));
  expect(names.sort()).toEqual([
    "cluster",
    "installScript",
    "knownHosts",
    "kubeadm",
    "sshConfig",
    "sshPrivateKey",
    "talos",
  ]);
});

test.each(["k3s", "rke2", "talos"])(
  "the example for %s gives a script that goes through its bastion",
  async (name) => {
    const { installScript, bastionAddress, ...others } = await outputsWith(
      settingsOf(`examples/Pulumi.${name}.yaml`),
    );
    expect(installScript).toContain(`HostName ${bastionAddress}`);
    expect(installScript).toContain("test-workers-2");
    expect(Object.keys(others)).toContain(name);
  },
);
