// Edits that would cost data, on the real engine. Each test carries on from the one before.
import { changed } from "./openstack-changes";
import { STACK_TRACE } from "./stack";

/** `start` makes one of lab-worlds.ts. */
export function testLosses(start) {
  let world, settings, disks;
  beforeAll(async () => {
    world = await start();
    settings = world.first;
    await apply({});
  });
  afterAll(() => world.end());

  /** Gives the disks that the run has deleted or made anew. */
  async function apply(changes) {
    const { ok, output } = await world.up((settings = changed(settings, changes)));
    if (!ok) throw new Error(output);
    const before = disks ?? {};
    disks = await world.disks();
    return Object.keys(before).filter((disk) => before[disk] !== disks[disk]);
  }

  async function refusal(changes, ...args) {
    const { ok, output, changes: steps } = await world.up(changed(settings, changes), undefined, ...args);
    expect([ok, steps, await world.disks()]).toEqual([false, [], disks]);
    expect(output).not.toMatch(STACK_TRACE);
    expect(output.split("Diagnostics:")[1].match(/is left as it is/g)).toHaveLength(1);
    return output;
  }

  test("a data disk stays unless it is named, also when it is the run's only target", async () => {
    const output = await refusal({ "nodeGroups.workers.dataDisks": {} }, "--target", "**workers-1*data**");
    expect(output).toContain("write `discardDisks: [workers.data]`");
  });

  test("a renamed group keeps its machines, and only a higher generation rebuilds one", async () => {
    const { control, workers } = settings.nodeGroups;
    const apps = { ...workers, renamedFrom: "workers", nodeGenerations: { 2: 2 } };
    expect(await apply({ nodeGroups: { control, apps } })).toEqual(["workers-2.boot"]);
    const tidied = { "nodeGroups.apps.nodeGenerations": {}, "nodeGroups.apps.nodes": [2] };
    expect((await apply({ ...tidied, discardDisks: "Apps-1.data" })).sort()).toEqual([
      "workers-1.boot",
      "workers-1.data",
    ]);
  });

  test("a control plane that a failed run has left does not go together with the next", async () => {
    const { output } = await world.up(changed(settings, { "nodeGroups.control.nodes": [1, 2] }), 1);
    expect(output).toContain("failed on purpose");
    expect(await refusal({ "nodeGroups.control.nodes": [1] })).toContain("control-2, control-3 together");
  });

  test("protect is lifted from one control plane, and keeps the workers from a destroy", async () => {
    await apply({ protect: true, "nodeGroups.control.unprotectedNodes": [2] });
    expect((await world.stack.attempt("destroy")).output).toContain("protected");
    expect(await world.disks()).toEqual(disks);
    expect(await apply({ "nodeGroups.control.nodeGenerations": { 2: 2 } })).toEqual(["control-2.boot"]);
  });

  test("every reason against a run is given at once", async () => {
    await world.stop("control-3");
    const output = await refusal({ "nodeGroups.control.nodeGenerations": { 1: 2 }, distribution: "k3s" });
    expect(output).toContain("would wipe control-1 while control-3 is not running");
    expect(output).toContain("write `unprotectedNodes: [1]` in nodeGroups.control");
    expect(output).toContain("distribution can't change from kubeadm to k3s");
  });

  test("destroy needs no entry", async () => {
    await world.stack.pulumi("state", "unprotect", "--all", "--yes");
    await world.stack.destroy();
    expect(await world.disks()).toEqual({});
  });
}
