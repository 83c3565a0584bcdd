// Components that are declared apart from each other, and components that do not fit together.
import * as pulumi from "@pulumi/pulumi";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Bastion,
  ClusterDns,
  ClusterLogin,
  ClusterNetwork,
  HaproxyL7Tier,
  KubeadmCluster,
  KubeApiLoadBalancer,
  LibvirtCluster,
  libvirtOutputs,
  NodeGroup,
  openStackOutputs,
} from "kube-foundation";
import { inMockCloud, OFFICE } from "../support/mock-cloud";

const machine = { image: "debian", flavor: "small" };
const control = { ...machine, role: "control-plane", nodes: 1 };
const workers = { ...machine, role: "worker", nodes: 1, dataDisks: { data: { sizeGiB: 1 } } };

/** `pause` stands between any two components. */
async function wholeCluster(pause, ofNetwork) {
  const made = async (component) => (await pause(), component);
  const login = await made(new ClusterLogin("login"));
  const kubernetes = await made(new KubeadmCluster("kubernetes", { version: "1.34.3", login }));
  const network = await made(
    new ClusterNetwork("network", {
      clusterName: "c",
      allowedCidrs: [OFFICE],
      podCidr: "10.244.0.0/16",
      ...ofNetwork,
    }),
  );
  const bastion = await made(new Bastion("bastion", { ...machine, network, login }));
  const shared = { network, login, bastion, kubernetes };
  const groups = [
    await made(new NodeGroup("workers", { ...workers, ...shared })),
    await made(new NodeGroup("first", { ...control, ...shared })),
    await made(new NodeGroup("second", { ...control, ...shared })),
  ];
  const api = await made(new KubeApiLoadBalancer("api", { network, groups, public: false }));
  const ingress = await made(new HaproxyL7Tier("ingress", { ...machine, network, login, bastion, api }));
  return openStackOutputs({ network, login, groups, api, bastion, ingress });
}

describe.each(["amphora", "ovn"])(
  "with %s, a program that awaits between all components",
  (loadBalancerProvider) => {
    const program = () => wholeCluster(() => sleep(30), { loadBalancerProvider });
    let stack;
    beforeAll(async () => (stack = await inMockCloud(program)));

    test("has each server wait for its own guards, and for the control plane before it", () => {
      const awaited = (name) => stack.awaitedBy(stack.one("Instance", name));
      expect(awaited("workers-1")).toEqual(
        expect.arrayContaining(["Guard workers-guard", "Guard network-guard"]),
      );
      expect(awaited("first-1")).toContain("Guard network-control-plane-guard");
      expect(awaited("second-1")).toEqual(
        expect.arrayContaining([
          "Guard second-guard",
          "Guard network-control-plane-guard-2",
          "Readiness first-1",
        ]),
      );
      expect(Object.keys(stack.one("Guard", "network-control-plane-guard-2").inputs.quorum.machines)).toEqual(
        ["first-1", "second-1"],
      );
    });

    test("tells kubeadm of every control plane, and the balancer of every port", async () => {
      const { controlPlanes } = stack.one("KubeadmRoster").inputs;
      expect(controlPlanes.map(({ name }) => name)).toEqual(["c-first-1", "c-second-1"]);
      expect(stack.awaitedBy(stack.one("KubeadmMember", "kubernetes-workers-1"))).toContain(
        "KubeadmJoin kubernetes-second-1",
      );
      expect(stack.all("Monitor")).toHaveLength(3);
      expect((await stack.result()).kubeconfig).toContain("server: https://");
    });

    test("is not taken for one that has lost its later groups", async () => {
      const again = await inMockCloud(program, { after: stack });
      expect(again.all("Volume")).toHaveLength(1);
    });
  },
);

describe("a LibvirtCluster that is given kubernetes", () => {
  function declare() {
    const login = new ClusterLogin("login");
    const kubernetes = new KubeadmCluster("kubernetes", { version: "1.34.3", login });
    const nodeGroups = { control: { role: "control-plane", nodes: 1 } };
    return new LibvirtCluster("cluster", { login, kubernetes, clusterName: "c", nodeGroups });
  }
  const dnsOf = ({ apiAddress }) =>
    new ClusterDns("dns", {
      zone: "example.org",
      apiAddress,
      rfc2136: { server: "192.0.2.53", keyName: "key", secret: "c2VjcmV0" },
    });

  test("has a kubeconfig among its outputs", async () => {
    const stack = await inMockCloud(() => declare().outputs.kubeconfig);
    expect(await stack.result()).toContain("server: https://10.20.0.2:6443");
  });

  test("installs Kubernetes although the program reads no output", async () => {
    expect((await inMockCloud(() => void declare())).all("KubeadmInit")).toHaveLength(1);
  });

  test("certifies the names of a ClusterDns that comes after an await", async () => {
    const stack = await inMockCloud(async () => {
      const cluster = declare();
      await Promise.all(cluster.machines.map(({ booted }) => booted.urn.promise()));
      return libvirtOutputs({ cluster, dns: dnsOf(cluster) });
    });
    expect(stack.one("KubeadmInit").inputs.plan.certSans).toContain("api.example.org");
  });

  test("refuses names that come after kubeadm has started", async () => {
    await inMockCloud(async () => {
      const cluster = declare();
      await pulumi.output(cluster.outputs.kubeconfig).promise();
      expect(() => libvirtOutputs({ cluster, dns: dnsOf(cluster) })).toThrow("kubeadm has started without");
    });
  });
});

describe("a component is refused", () => {
  const refused = (declare, message) =>
    inMockCloud(() => {
      const login = new ClusterLogin("login");
      const network = new ClusterNetwork("network", { clusterName: "c" });
      const bastion = new Bastion("bastion", { ...machine, network, login });
      const groups = [new NodeGroup("control", { ...control, network, login })];
      expect(() => declare({ network, login, bastion, groups })).toThrow(message);
    });
  const other = () => new ClusterNetwork("other", { clusterName: "other" });

  test.each([
    [
      "with a group of another network",
      ({ groups }) => new KubeApiLoadBalancer("api", { network: other(), groups }),
      "groups[0] is on another ClusterNetwork",
    ],
    [
      "with a bastion of another network",
      ({ login, bastion }) => new NodeGroup("w", { ...workers, network: other(), login, bastion }),
      "bastion is on another ClusterNetwork",
    ],
    [
      "with another key than its bastion's",
      ({ network, bastion }) => new NodeGroup("w", { ...workers, network, bastion }),
      "bastion is made with another ClusterLogin",
    ],
    [
      "with the name of another group",
      ({ network }) => new NodeGroup("w", { ...workers, network, groupName: "Control" }),
      "has a group control already",
    ],
    [
      "as a second bastion",
      ({ network, login }) => new Bastion("second", { ...machine, network, login }),
      "has a bastion already",
    ],
    [
      "as outputs whose key does not open every machine",
      ({ network, login, groups }) => {
        new NodeGroup("w", { ...workers, network });
        openStackOutputs({
          network,
          login,
          groups,
          api: new KubeApiLoadBalancer("api", { network, groups }),
        });
      },
      "the machines of nodeGroups.w take another key",
    ],
  ])("%s", (_, declare, message) => refused(declare, message));

  test("with another key than its KubeadmCluster's", () =>
    refused(({ network, login, bastion }) => {
      const kubernetes = new KubeadmCluster("k", { version: "1.34.3", login: new ClusterLogin("other") });
      new NodeGroup("w", { ...workers, network, login, bastion, kubernetes });
    }, "kubernetes is made with another ClusterLogin"));
});
