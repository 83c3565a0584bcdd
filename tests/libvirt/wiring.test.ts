import { spawnSync } from "node:child_process";
import { secret } from "@pulumi/pulumi";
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
    return new LibvirtCluster("cluster", { login, clusterName: "c", nodeGroups, ...args }).outputs.cluster;
  };
  return register(program, options);
}

const urnsOf = ({ resources }) => resources.map(({ urn }) => urn.split("::").slice(2).join(" ")).sort();

test("the names and types of its resources are public", async () => {
  expect(urnsOf(await build({ libvirt: { mode: "route" }, network: { cni: "calico" } }))).toMatchSnapshot();
});

test("a first preview has every resource", async () => {
  expect(urnsOf(await build({}, { preview: true }))).toEqual(urnsOf(await build()));
});

test("a first preview knows every address", async () => {
  const cluster = await (await build({}, { preview: true })).result();
  expect(cluster.apiEndpoint).toBe("https://10.20.0.2:6443");
  expect(cluster.nodes.map(({ address }) => address)).toEqual([
    ...["10.20.11.1", "10.20.11.2"],
    ...["10.20.72.1", "10.20.72.2"],
  ]);
});

test("each group has its own size and image, and a group without nodes fetches none", async () => {
  const workers = { ...nodeGroups.workers, cpus: 8, memoryMiB: 16384, diskGiB: 100, image: "./large.qcow2" };
  const libvirt = { balancer: { memoryMiB: 1024 } };
  const { all, one } = await build({
    image: "./small.qcow2",
    nodeGroups: { ...nodeGroups, workers },
    libvirt,
  });
  const sources = new Map(all("LibvirtImage").map(({ name, inputs }) => [`${name}-id`, inputs.source]));
  const machine = (name: string) => {
    const { cpus, memoryMiB } = one("LibvirtDomain", `cluster-${name}`).inputs;
    const { sizeGiB, base } = one("LibvirtDisk", `cluster-${name}-boot`).inputs;
    return [cpus, memoryMiB, sizeGiB, sources.get(base.path)];
  };
  expect(sources.size).toBe(2);
  expect(["control-1", "workers-1", "lb-1"].map(machine)).toEqual([
    [2, 2048, 20, "./small.qcow2"],
    [8, 16384, 100, "./large.qcow2"],
    [1, 1024, 10, "./small.qcow2"],
  ]);
});

test.each([
  ["a token", () => "https://a.test/a.img?token=CANARY"],
  ["a password", () => "https://me:CANARY@a.test/a.img"],
  ["a secret", () => secret("https://a.test/CANARY/a.img")],
])("an image's URL with %s is in no plain input", async (_, image) => {
  const { resources } = await build({ image: image() });
  const holders = resources.flatMap(({ inputs, secrets }) =>
    Object.keys(inputs)
      .filter((key) => JSON.stringify(inputs[key]).includes("CANARY"))
      .map((key) => [key, secrets.includes(key)]),
  );
  expect(holders).toEqual([["source", true]]);
});

test("the default image is held to Debian's list of sums", async () => {
  const { source, sumsUrl } = (await build()).one("LibvirtImage").inputs;
  expect(sumsUrl).toBe(new URL("SHA512SUMS", source).href);
});

test("an existing pool and network are used, and not made", async () => {
  const { all, one } = await build({ libvirt: { pool: "default", network: "lan" } });
  expect(all("LibvirtNetwork")).toEqual([]);
  expect(one("LibvirtHosts").inputs.network).toBe("lan");
  expect(one("LibvirtPool", "cluster").inputs).toMatchObject({ name: "default" });
  expect(one("LibvirtPool", "cluster").inputs).not.toHaveProperty("path");
});

test("a prefix goes before every name on the host, and into no host name", async () => {
  const { resources, result } = await build({
    libvirt: { prefix: "team", mode: "route" },
    network: { cni: "calico" },
  });
  const names = resources
    .filter(({ kind }) => kind.startsWith("Libvirt"))
    .flatMap(({ inputs }) => inputs.name ?? []);
  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !name.startsWith("team-c"))).toEqual([]);
  expect((await result()).nodes[0].name).toBe("c-control-1");
});

test("a control plane waits for the one before it, and a worker for no other machine", async () => {
  const { one, awaitedBy } = await build();
  const first = "Readiness cluster-control-1";
  expect(awaitedBy(one("LibvirtDomain", "cluster-control-2"))).toContain(first);
  expect(awaitedBy(one("LibvirtDisk", "cluster-control-2-boot"))).toContain(first);
  expect(awaitedBy(one("LibvirtDomain", "cluster-workers-2")).join()).not.toMatch(/control-|workers-1/);
});

test("a control plane's API server is awaited, unless it was found stopped and may still lack a quorum", async () => {
  const commands = async (wasStopped: boolean) => {
    const outputs = { "pulumi-nodejs:dynamic/kube-foundation:LibvirtDomain": () => ({ wasStopped }) };
    const { one } = await build({}, { outputs });
    return [1, 2].map((number) => one("Readiness", `cluster-control-${number}`).inputs.command);
  };
  /** Runs the command as on a machine that has booted, and whose API server answers with `status`. */
  const isBack = (status, reachable) => (command) => {
    const machine = `command() { false; }; sudo() { true; }; curl() { echo ${status}; }`;
    const network = `timeout() { [[ $* == */dev/tcp/${reachable}/22* ]]; }`;
    return spawnSync("bash", ["-c", [machine, network, command].join("\n")]).status === 0;
  };
  const [ran, stopped] = [await commands(false), await commands(true)];
  const SECOND = "10.20.11.2";
  expect(ran.map(isBack(200, "none"))).toEqual([true, true]);
  expect(ran.map(isBack(500, "none"))).toEqual([false, false]);
  expect(stopped.map(isBack(200, SECOND))).toEqual([true, true]);
  expect(stopped.map(isBack(500, SECOND))).toEqual([false, true]);
  expect(stopped.map(isBack(500, "none"))).toEqual([true, true]);
});

test("protect holds the control plane and the data disks", async () => {
  const { resources } = await build({ protect: true });
  expect(
    resources
      .filter(({ opts }) => opts?.protect)
      .map(({ name }) => name)
      .sort(),
  ).toEqual([
    ...["cluster-control-1", "cluster-control-1-boot", "cluster-control-2", "cluster-control-2-boot"],
    "cluster-inventory-lock",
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
