// What happens behind Pulumi's back, under the project's `refresh: always`. Each test carries on from the one before.
import { eventually } from "../support/eventually";
import { recover } from "../support/faults";
import { changed, losses } from "../support/openstack-changes";
import { dig, leftovers, openstack, openstackAsAdmin, stackInLab } from "../support/openstack-lab";
import { previewOf } from "../support/review";
import { STACK_TRACE } from "../support/stack";

const options = { refreshes: true, env: { PULUMI_PARALLEL: "32" } };
const node = { nodes: 1, flavor: "small", antiAffinity: "none" };
const base = {
  backend: "openstack",
  image: "blank",
  nodeGroups: { control: { ...node, role: "control-plane" } },
};

/** No host has room for one of these. */
const makeVastFlavor = (name) => openstackAsAdmin(`flavor create --ram 512 --disk 900000 ${name}`);

describe("servers, disks and a zone", () => {
  const WORKER = "drift-workers-1";
  const workers = { ...node, role: "worker", flavor: "drift", dataDisks: { data: { sizeGiB: 1 } } };
  let settings = changed(base, {
    api: { mode: "floating-ip" },
    dns: { zone: "drift.test", nodeRecords: false },
    "nodeGroups.workers": { ...workers, metadata: { licence: "canary-licence" } },
  });
  let stack;
  const configure = (changes) =>
    stack.configure(changed(settings, changes), ({ value }) => /canary/.test(value));
  const change = (changes) => ((settings = changed(settings, changes)), configure({}));
  const worker = () => openstack("server show", WORKER);

  beforeAll(async () => {
    await openstackAsAdmin("flavor create --ram 512 --disk 1 drift");
    stack = await stackInLab("drift", {}, options);
    await configure({}).up();
  });
  afterAll(() => stack.remove());

  test("a server that is off is started, and its secret metadata stays encrypted", async () => {
    await openstack("server stop", WORKER);
    await eventually(async () => expect((await worker()).status).toBe("SHUTOFF"));
    expect((await stack.up()).changes).toEqual(["update Instance workers-1"]);
    expect(await worker()).toMatchObject({ status: "ACTIVE", properties: { licence: "canary-licence" } });
    expect(await stack.state()).not.toContain("canary");
  });

  test("a server in ERROR fails the run after the rest is done, and recover mends it", async () => {
    await openstackAsAdmin("server set --state error", (await worker()).id);
    const { ok, output } = await change({ "dns.nodeRecords": true }).attempt("up");
    expect(output).toContain(`${WORKER} is in ERROR. Run \`npx kube-foundation recover drift\``);
    expect(output).not.toMatch(STACK_TRACE);
    expect([ok, await dig(`${WORKER}.drift.test`)]).toEqual([false, [expect.any(String)]]);
    expect(await recover(stack)).toContain("server reboot --hard");
    expect((await worker()).status).toBe("ACTIVE");
  });

  test("a resize that fails, fails again, and leaves the server running", async () => {
    await makeVastFlavor("drift-vast");
    configure({ "nodeGroups.workers.flavor": "drift-vast" });
    expect([(await stack.attempt("up")).ok, (await stack.attempt("up")).ok]).toEqual([false, false]);
    await openstackAsAdmin("flavor delete drift-vast");
    expect(await worker()).toMatchObject({ status: "ACTIVE", flavor: expect.stringMatching(/^drift /) });
  });

  test("a disk that was grown by hand is refused until the settings say so", async () => {
    await openstack(`--os-volume-api-version 3.42 volume set --size 2 ${WORKER}-data`);
    expect(await configure({}).refusal()).toMatch(/data.sizeGiB can't shrink from 2 to 1 GiB.* so write 2/);
    expect(losses((await change({ "nodeGroups.workers.dataDisks.data.sizeGiB": 2 }).up()).changes)).toEqual(
      [],
    );
  });

  test("a retired flavor rebuilds no server, whatever the settings name instead", async () => {
    const { id } = await worker();
    await openstackAsAdmin("flavor delete drift");
    expect((await previewOf(stack)).text).toMatch(/Safe.*Nothing changes/s);
    const { output } = await change({ "nodeGroups.workers.flavor": "small" }).attempt("up");
    expect(output).toContain(`--wait ${id} && openstack server resize confirm`);

    await openstack("server resize --flavor small --wait", id);
    expect(await recover(stack)).toContain("server resize confirm");
    expect(losses((await stack.up()).changes)).toEqual([]);
    expect(await worker()).toMatchObject({ id, status: "ACTIVE" });
  });

  test("a zone goes only if nobody else has records in it", async () => {
    await change({ dns: undefined }).up();
    expect(JSON.stringify(await openstack("zone list"))).not.toContain("drift.test");

    await change({ dns: { zone: "drift.test" } }).up();
    await openstack("recordset create --type A --record 192.0.2.9 drift.test. theirs");
    expect((await stack.destroy()).output).toContain("did not make: theirs.drift.test. A");
    expect(await dig("theirs.drift.test")).toEqual(["192.0.2.9"]);
    expect(await leftovers("drift")).toEqual([expect.stringContaining("drift.test.")]);
    await openstack("zone delete drift.test.");
  });
});

test("a balancer in ERROR gets one line, and recover clears it away", async () => {
  const data = JSON.stringify({ compute_flavor: (await makeVastFlavor("stillborn")).id });
  await openstackAsAdmin(
    "loadbalancer flavorprofile create --name stillborn --provider amphora --flavor-data",
    data,
  );
  const { id } = await openstackAsAdmin(
    "loadbalancer flavor create --name stillborn --flavorprofile stillborn",
  );
  const settings = { ...base, dns: { zone: "stillborn.test" } };
  const stack = await stackInLab("stillborn", { ...settings, api: { flavorId: id } }, options);
  expect((await stack.attempt("up")).ok).toBe(false);

  for (const refresh of [true, false]) {
    const { ok, output } = await stack.configure(settings).attempt("preview", `--refresh=${refresh}`);
    const [, diagnostics] = output.split("Diagnostics:");
    expect([ok, ...diagnostics.match(/error: (?!preview failed).*/g)]).toEqual([
      false,
      expect.stringContaining("stillborn-api is in ERROR. Run `npx kube-foundation recover stillborn`"),
    ]);
  }
  expect(await recover(stack)).toContain("openstack loadbalancer delete");
  await stack.up();
  await stack.destroy();
  stack.remove();
  expect(await leftovers("stillborn")).toEqual([]);
  for (const kind of ["loadbalancer flavor", "loadbalancer flavorprofile", "flavor"])
    await openstackAsAdmin(`${kind} delete stillborn`);
});
