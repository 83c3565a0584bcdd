import fc from "fast-check";
import { parse } from "yaml";
import { renderK0sctl, renderKubeadm, renderKubeOne, renderKubespray } from "../../components/handoff";
import { bastion, described } from "../support/hand-offs";

const read = (render) => (nodes, changes) => parse(render(...described(nodes, changes)), { version: "1.1" });
const [kubeone, kubespray, k0sctl, kubeadm] = [
  renderKubeOne,
  renderKubespray,
  renderK0sctl,
  renderKubeadm,
].map(read);
const namesIn = (inventory, group) => Object.keys(inventory.all.children[group].hosts);

test.each([renderKubeOne, renderKubespray, renderK0sctl, renderKubeadm].map((each) => [each.name, each]))(
  "%s, behind a bastion",
  (_, render) => {
    const nodes = ["control-1", "workers-1", "infra-1", "bootstrap-1"];
    const changes = { route: { via: bastion }, cni: "calico-ipip", podCidr: "10.244.0.0/16", podMtu: 1430 };
    expect(render(...described(nodes, changes))).toMatchSnapshot();
  },
);

test("every name and address of the API is among the certificate's names once", () => {
  const [{ certSans }] = described([]);
  const { endpoint, apiserver_alternative_names } = kubeone(["control-1"]).kubeone_api.value;
  expect([endpoint, ...apiserver_alternative_names]).toEqual(certSans);
  expect(kubespray(["control-1"]).all.vars.supplementary_addresses_in_ssl_keys).toEqual(certSans);
  expect(k0sctl(["control-1"]).spec.k0s.config.spec.api.sans).toEqual(certSans);
  expect(kubeadm(["control-1"]).apiServer.certSANs).toEqual(certSans);
});

test("control planes with higher numbers come last, in whichever group and order they are given", () => {
  const inOrder = ["control-1", "control-2", "added-4", "control-9", "control-10"];
  const expected = inOrder.map((name) => `k-${name}`);
  fc.assert(
    fc.property(fc.shuffledSubarray(inOrder, { minLength: inOrder.length }), (nodes) => {
      expect(kubeone(nodes).kubeone_hosts.value.control_plane.hostnames).toEqual(expected);
      expect(namesIn(kubespray(nodes), "kube_control_plane")).toEqual(expected);
      expect(k0sctl(nodes).spec.hosts.map(({ hostname }) => hostname)).toEqual(expected);
    }),
    { numRuns: 20 },
  );
});

test("Kubespray gets an odd number of etcd members", () => {
  const inventory = kubespray(["control-1", "control-2", "control-3", "control-4"]);
  expect(namesIn(inventory, "etcd")).toEqual(["k-control-1", "k-control-2", "k-control-3"]);
});

test("without workers, the control planes take the workloads", () => {
  expect(namesIn(kubespray(["control-1"]), "kube_node")).toEqual(["k-control-1"]);
  expect(k0sctl(["control-1"]).spec.hosts).toMatchObject([{ role: "controller+worker", noTaints: true }]);
});

test("libvirt is no cloud provider, and needs no bastion", () => {
  const hosts = kubeone(["control-1"], { backend: "libvirt" }).kubeone_hosts.value.control_plane;
  expect(hosts.cloud_provider).toBe("none");
  expect(JSON.stringify([hosts, kubespray(["control-1"]), k0sctl(["control-1"])])).not.toMatch(
    /bastion|Proxy/,
  );
});

test("k0s gets Calico, unless the firewall is set for a plugin that it does not bring", () => {
  const network = (cni) => k0sctl(["control-1"], { cni }).spec.k0s.config.spec.network;
  expect(network(undefined)).toEqual({ provider: "calico", calico: { mode: "vxlan", mtu: 1400 } });
  expect(network("cilium")).toEqual({ provider: "custom" });
});

test.each([{}, { via: bastion }, { proxyCommand: "ssh -W %h:%p host" }])(
  "k0sctl trusts only the stack's host keys, on the route %j",
  (route) => {
    const [{ ssh, openSSH }] = k0sctl(["control-1"], { route }).spec.hosts;
    expect(ssh).toBeUndefined();
    expect(openSSH.options).toMatchObject({
      UserKnownHostsFile: '"k.known_hosts"',
      StrictHostKeyChecking: true,
    });
  },
);

test("k0sctl expands nothing in the command that leads to a remote host's machines", () => {
  const [{ openSSH }] = k0sctl(["control-1"], { route: { proxyCommand: "ssh -i '/$a' -W %h:%p host" } }).spec
    .hosts;
  expect(openSSH.options.ProxyCommand).toBe("ssh -i '/$$a' -W %h:%p host");
});

test.each(["no", "on", "123", "1e3"])("the cluster's name %s stays text", (name) => {
  expect(kubeadm([], { name }).clusterName).toBe(name);
  expect(k0sctl([], { name }).metadata.name).toBe(name);
});

test("a node without a login is named", () => {
  const [cluster, access] = described(["control-1"]);
  expect(() => renderKubeOne(cluster, { ...access, hosts: [] })).toThrow(
    "k-control-1 is not among the SSH hosts",
  );
});
