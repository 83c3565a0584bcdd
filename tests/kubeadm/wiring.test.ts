import { ClusterLogin, KubeadmCluster, LibvirtCluster } from "kube-foundation/libvirt";
import { parse } from "yaml";
import { mockStack } from "../support/mock-cloud";
import { register } from "../support/mocks";

const install = { version: "1.34.3", manifests: ["apiVersion: v1\nkind: Secret"] };
const BACKENDS = {
  openstack: {
    settings: { install, bastion: { flavor: "small" }, network: { podCidr: "10.244.0.0/16" } },
    machine: (node) => ["Instance", node],
    balancer: "Members api-6443",
  },
  libvirt: {
    settings: { install, backend: "libvirt", image: "/images/debian.qcow2" },
    machine: (node) => ["LibvirtDisk", `cluster-${node}-boot`],
    balancer: "LibvirtBoot cluster-lb-1",
  },
};

describe.each(Object.entries(BACKENDS))("on %s", (_, { settings, machine, balancer }) => {
  let stack, outputs;
  beforeAll(async () => {
    stack = await mockStack(settings);
    outputs = await stack.result();
  });
  const member = (node) => stack.one("KubeadmMember", `kubernetes-${node}`);
  const join = (node) => stack.one("KubeadmJoin", `kubernetes-${node}`);
  const joinsBefore = (resource) =>
    stack
      .awaitedBy(resource)
      .filter((each) => each.startsWith("KubeadmJoin"))
      .map((each) => each.replace("KubeadmJoin kubernetes-", ""))
      .sort();

  test("the cluster starts on the first control plane, once the balancer serves", () => {
    const init = stack.one("KubeadmInit");
    expect(init.inputs.host.name).toBe("test-control-1");
    expect(stack.awaitedBy(init)).toContain(balancer);
    expect(stack.awaitedBy(member("control-1"))).toContain("KubeadmInit kubernetes");
  });

  test("a control plane's machine waits until the one before has joined, and workers join side by side", () => {
    expect(joinsBefore(stack.one(...machine("control-3")))).toEqual(["control-1", "control-2"]);
    expect(joinsBefore(stack.one(...machine("workers-2")))).toEqual([]);
    expect(joinsBefore(member("workers-2"))).toEqual(["control-1", "control-2", "control-3"]);
  });

  test.each(["control-1", "workers-1"])("%s can leave before its machine is replaced", (node) => {
    const [kind, name] = machine(node);
    expect(member(node).inputs.machineId).toBe(`${name}-id`);
    expect(stack.awaitedBy(stack.one(kind, name))).toContain("KubeadmRoster kubernetes");
  });

  test("a node's place is in the state before its join begins", () => {
    expect(stack.awaitedBy(join("control-2"))).toContain("KubeadmMember kubernetes-control-2");
  });

  test("only control planes are given the CAs' keys, as secrets, and no user data has them", () => {
    const keyLine = stack.one("KubeadmInit").inputs.pki["ca.key"].split("\n")[1];
    const holders = stack.resources.filter(
      ({ type, inputs }) => !type.startsWith("tls:") && JSON.stringify(inputs).includes(keyLine),
    );
    expect(holders.map(({ name }) => name).sort()).toEqual(
      ["", "-control-1", "-control-2", "-control-3"].map((ending) => `kubernetes${ending}`),
    );
    for (const { secrets } of holders) expect(secrets.sort()).toEqual(["pki", "plan", "privateKey"]);
    expect(stack.one("KubeadmManifests").secrets).toContain("manifests");
  });

  test("kubeconfig has the balancer's address, which is in the certificate", () => {
    const { hostname } = new URL(parse(outputs.kubeconfig).clusters[0].cluster.server);
    expect(hostname).toBe(outputs.cluster.certSans.find((name) => /^\d/.test(name)));
    expect(join("control-1").inputs.certSans).toEqual(outputs.cluster.certSans);
    expect(joinsBefore(stack.one("KubeadmReady"))).toHaveLength(5);
  });

  test("a first preview lists every step", async () => {
    const names = ({ resources }) => resources.map(({ kind, name }) => `${kind} ${name}`).sort();
    expect(names(await mockStack(settings, { preview: true }))).toEqual(names(stack));
  });

  test("it adds only resources of its own, and changes no other's inputs", async () => {
    const others = ({ resources }) =>
      Object.fromEntries(
        resources
          .filter(({ urn }) => !/Kubeadm|SettingsRecord/.test(urn))
          .map(({ urn, inputs }) => [urn, inputs]),
      );
    const without = Object.fromEntries(Object.entries(settings).filter(([key]) => key !== "install"));
    expect(others(stack)).toEqual(others(await mockStack(without)));
  });
});

test("the URNs are as released", async () => {
  const { resources } = await mockStack(BACKENDS.libvirt.settings);
  const own = resources.filter(({ urn }) => /Kubeadm/.test(urn));
  expect(own.map(({ urn }) => urn.split("::").slice(2).join(" ")).sort()).toMatchSnapshot();
});

test("a pod network that comes later has no bridge, and is not waited for", async () => {
  const stack = await mockStack({
    ...BACKENDS.libvirt.settings,
    install: { ...install, podNetwork: "later" },
  });
  expect(stack.all("KubeadmBridge")).toEqual([]);
  expect(stack.one("KubeadmReady").inputs.hasPodNetwork).toBe(false);
});

test("a library's user gets the rules of the settings", async () => {
  const program = () => {
    const login = new ClusterLogin("login");
    const kubernetes = new KubeadmCluster("kubernetes", { ...install, login, serviceCidr: "10.20.0.0/24" });
    const nodeGroups = { control: { role: "control-plane", nodes: 1 } };
    expect(() => new LibvirtCluster("cluster", { clusterName: "a", login, nodeGroups, kubernetes })).toThrow(
      /kubernetes.settings.serviceCidr is "10.20.0.0\/24": it overlaps network.cidr/,
    );
  };
  await register(program);
});

test.each([
  [{ mode: "load-balancer" }, true],
  [{ mode: "virtual-ip", flavor: "small" }, true],
  [{ mode: "floating-ip" }, false],
])("with the API in %j, an upgrade has a balancer to hand clients over to: %s", async (api, hasBalancer) => {
  const stack = await mockStack({ ...BACKENDS.openstack.settings, api });
  expect(stack.all("KubeadmUpgrade").map(({ inputs }) => inputs.hasBalancer)).toEqual([
    hasBalancer,
    hasBalancer,
  ]);
});
