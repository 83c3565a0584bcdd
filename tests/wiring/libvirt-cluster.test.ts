import { ClusterLogin, LibvirtCluster } from "kube-foundation/libvirt";
import { register } from "../support/mocks";

const nodeGroups = {
  control: { role: "control-plane", nodes: 2 },
  workers: { role: "worker", nodes: 2, dataDisks: { state: { sizeGiB: 5 } } },
  spare: { role: "worker", nodes: 0, image: "./unused.qcow2" },
};

function build(args = {}, options = {}) {
  const program = () => {
    const login = new ClusterLogin("login");
    return new LibvirtCluster("cluster", { login, clusterName: "c", nodeGroups, ...args }).outputs;
  };
  return register(program, options);
}

const urnsOf = ({ resources }) => resources.map(({ urn }) => urn.split("::").slice(2).join(" ")).sort();

test("the names and types of its resources are public", async () => {
  expect(urnsOf(await build({ libvirt: { mode: "route" } }))).toMatchSnapshot();
});

test("a first preview has every resource", async () => {
  expect(urnsOf(await build({}, { preview: true }))).toEqual(urnsOf(await build()));
});

test("an existing pool and network are used, and not made", async () => {
  const { all, one } = await build({ libvirt: { pool: "default", network: "lan" } });
  expect(all("LibvirtNetwork")).toEqual([]);
  expect(one("LibvirtHosts").inputs.network).toBe("lan");
  expect(one("LibvirtPool", "cluster").inputs).toMatchObject({ name: "default" });
  expect(one("LibvirtPool", "cluster").inputs).not.toHaveProperty("path");
});

test("a prefix goes before every name on the host, and into no host name", async () => {
  const { resources, result } = await build({ libvirt: { prefix: "team", mode: "route" } });
  const names = resources
    .filter(({ kind }) => kind.startsWith("Libvirt"))
    .flatMap(({ inputs }) => inputs.name ?? []);
  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !name.startsWith("team-c"))).toEqual([]);
  expect((await result()).cluster.nodes[0].name).toBe("c-control-1");
});

test("a control plane waits for the one before it, and a worker for no other machine", async () => {
  const { one } = await build();
  const first = one("Readiness", "cluster-control-1").resource;
  expect(one("LibvirtDomain", "cluster-control-2").opts.dependsOn).toContain(first);
  expect(one("LibvirtDisk", "cluster-control-2-boot").opts.dependsOn).toContain(first);
  expect(one("LibvirtDomain", "cluster-workers-2").opts.dependsOn).toEqual([one("Guard").resource]);
});

test.each([
  [false, true],
  [true, false],
])(
  "after a control plane that was stopped (%s), its API server is awaited: %s",
  async (wasStopped, awaited) => {
    const outputs = { "pulumi-nodejs:dynamic/kube-foundation:LibvirtDomain": () => ({ wasStopped }) };
    const { one } = await build({}, { outputs });
    expect(one("Readiness", "cluster-control-1").inputs.command.includes("/readyz")).toBe(awaited);
  },
);

test("protect holds the control plane and the data disks", async () => {
  const { resources } = await build({ protect: true });
  expect(
    resources
      .filter(({ opts }) => opts?.protect)
      .map(({ name }) => name)
      .sort(),
  ).toEqual([
    ...["cluster-control-1", "cluster-control-1-boot", "cluster-control-2", "cluster-control-2-boot"],
    ...["cluster-workers-1-data-state", "cluster-workers-2-data-state"],
  ]);
});

test("every input that holds a private key is a secret", async () => {
  const holders = (await build()).resources.flatMap(({ inputs, secrets }) =>
    Object.keys(inputs)
      .filter((key) => JSON.stringify(inputs[key]).includes("PRIVATE KEY"))
      .map((key) => secrets.includes(key)),
  );
  expect(new Set(holders)).toEqual(new Set([true]));
});

test("bad arguments are refused as settings are", () => {
  const bad = { login: undefined, clusterName: "c", nodeGroups, libvirt: { mod: "nat" } };
  expect(() => new LibvirtCluster("cluster", bad)).toThrow(
    /2 problems.*pass a ClusterLogin.*did you mean mode\?/s,
  );
});
