// Which machine waits for which, on each backend. kubeadm/rollout.live.test.ts runs the steps.
import { runOverSsh } from "../../components/runtime/ssh";
import { mockStack, OFFICE, SMALL_STACK } from "../support/mock-cloud";
import { APPUIO } from "../support/stackit-lab";

jest.mock("../../components/runtime/ssh", () => ({
  ...jest.requireActual("../../components/runtime/ssh"),
  runOverSsh: jest.fn(),
}));

const inCloud = (flavor) => ({ bastion: { flavor }, ingress: { flavor }, allowedCidrs: [OFFICE] });

const BACKENDS = {
  openstack: { kind: "Instance", sizes: [{ flavor: "medium" }, { flavor: "large" }], base: inCloud("small") },
  stackit: {
    kind: "Server",
    sizes: [{ flavor: "g2i.4" }, { flavor: "g2i.8" }],
    base: { ...inCloud("g2i.4"), stackit: APPUIO.stackit, image: APPUIO.image },
  },
  libvirt: { kind: "LibvirtDomain", sizes: [{ cpus: 2 }, { cpus: 4 }], base: { image: "/image.qcow2" } },
};

let silent;
beforeEach(() => {
  silent = [];
  runOverSsh.mockClear().mockImplementation(async ({ host }) => ({
    status: silent.some((name) => host.name.endsWith(name)) ? 255 : 0,
  }));
});

describe.each(Object.entries(BACKENDS))("on %s", (backend, { kind, sizes: [small, large], base }) => {
  let first;

  function run(workers = {}, after = first) {
    const nodeGroups = {
      control: { role: "control-plane", nodes: 1, ...small },
      workers: { role: "worker", nodes: 4, ...small, ...workers },
    };
    const ingress = { ...base.ingress, routes: [{ group: "workers", port: 30080 }] };
    return mockStack({ ...base, backend, ingress, nodeGroups }, { after });
  }

  /** For each worker, the numbers of the workers that must be back before it changes. */
  const waits = (made) =>
    made
      .all(kind)
      .filter(({ name }) => name.includes("workers"))
      .sort((one, other) => one.name.localeCompare(other.name))
      .map((machine) =>
        made
          .awaitedBy(machine)
          .flatMap((line) => /^RolloutReturn .*(\d)$/.exec(line)?.[1] ?? [])
          .sort()
          .join(""),
      );

  beforeAll(async () => (first = await run()));

  test("new machines wait for none, and nothing is asked of the others", async () => {
    const grown = await run({ nodes: 6 });
    expect([first, grown].flatMap((made) => made.all("RolloutLeave"))).toEqual([]);
    expect(
      grown.awaitedBy(grown.all(kind).find(({ name }) => name.endsWith("workers-6"))).join(),
    ).not.toMatch(/workers-[1-5]/);
    expect(runOverSsh).not.toHaveBeenCalled();
  });

  test("a new size takes the workers one at a time, and each leaves its pools first", async () => {
    const made = await run({ ...large, nodes: 5 });
    expect(waits(made)).toEqual(["", "1", "12", "123", ""]);
    expect(made.all("RolloutLeave").map(({ inputs }) => inputs.ports)).toEqual(Array(4).fill([30080]));
  });

  test("a new generation takes a percentage of the workers that exist at a time", async () => {
    const made = await run({ generation: 2, maxUnavailable: "50%", nodes: 6 });
    expect(waits(made)).toEqual(["", "", "1", "2", "", ""]);
  });

  test("a worker that is down already counts, and goes first", async () => {
    silent = ["workers-3"];
    expect(waits(await run(large))).toEqual(["3", "13", "", "123"]);
  });
});

test("one node can be resized alone on libvirt", async () => {
  const run = (own, after) => {
    const nodeGroups = { control: { role: "control-plane", nodes: 3, ...own } };
    return mockStack({ backend: "libvirt", image: "/image.qcow2", nodeGroups }, { after });
  };
  const made = await run({ nodeSizes: { 2: { memoryMiB: 4096 } } }, await run());
  expect(made.all("RolloutLeave").map(({ name }) => name)).toEqual(["cluster-control-2"]);
  expect(made.one("LibvirtDomain", "cluster-control-2").inputs).toMatchObject({ cpus: 2, memoryMiB: 4096 });
});

test("a worker that a refresh has found gone is built again before another goes down", async () => {
  const run = (flavor, after) => {
    const nodeGroups = {
      ...SMALL_STACK.nodeGroups,
      workers: { role: "worker", nodes: 2, flavor, antiAffinity: "hard" },
    };
    return mockStack({ nodeGroups }, { after });
  };
  const left = Object.entries((await run("medium")).state).filter(
    ([urn]) => !urn.endsWith("Instance::workers-2"),
  );
  const made = await run("large", { state: Object.fromEntries(left) });
  expect(made.awaitedBy(made.one("Instance", "workers-1"))).toContain("Instance workers-2");
});
