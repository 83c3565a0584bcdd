// The summary and `status` of a stack in the lab's cloud, as its settings change and as people change it by hand.
import { itemsOf } from "../support/digest";
import { eventually } from "../support/eventually";
import { changed, SSH_KEY } from "../support/openstack-changes";
import { labSettings, openstack, stackInLab, uploadImage } from "../support/openstack-lab";
import { previewOf, statusOf } from "../support/review";

const { bastion, dns, ...prod } = labSettings("Pulumi.prod.yaml");
const settings = {
  ...prod,
  protect: true,
  api: { mode: "floating-ip" },
  nodeGroups: {
    control: { role: "control-plane", nodes: 1, flavor: "small" },
    workers: { role: "worker", nodes: 2, flavor: "small" },
  },
};

let stack;
beforeAll(async () => {
  stack = await stackInLab("drift", settings, { refreshes: true });
  await Promise.all([stack.up(), uploadImage("drift-next")]);
});
afterAll(async () => {
  await stack.pulumi("state", "unprotect", "--all", "--yes");
  await stack.destroy();
  await Promise.all([openstack("image delete drift-next"), openstack("security group delete drift-foreign")]);
  stack.remove();
});

test("a stack that nobody has touched is healthy", async () => {
  expect(await statusOf(stack)).toMatchObject({
    exit: 0,
    healths: { Machines: "healthy", Behind: "healthy", Drift: "healthy" },
  });
});

test("settings that change no resource are told, and are no drift", async () => {
  const edits = {
    image: "drift-next",
    protect: false,
    "machines.password": "hunter2",
    "nodeGroups.workers.flavor": "medium",
  };
  const { text, status } = await previewOf(stack.configure(changed(settings, edits)), "--fail-on=drift");
  expect(text).toMatch(/^## 🟡 Disruptive, and lifts protection: `drift`\n/);
  expect(itemsOf(text, "Machines")).toEqual([
    "Restarted: `drift-workers-1` and `drift-workers-2`, from flavor `small` to flavor `medium`.",
    "Still on an old image until their generation is raised: `drift-control-1`, `drift-workers-1` and `drift-workers-2`.",
    expect.stringMatching(/^No longer protected: .*`drift-control-1`/),
  ]);
  expect(itemsOf(text, "Settings")).toContain(
    "`machines.password` is set, for machines that are made afterwards.",
  );
  expect([status, text.includes("hunter2")]).toEqual([0, false]);
});

test.each([
  [{ "nodeGroups.control.generation": 2 }, /control-1 can't be rebuilt, as `protect` covers it/],
  [{ sshKeys: [SSH_KEY] }, /^sshKeys can't change/m],
])("%j is refused by a verdict, without a URN", async (edits, reason) => {
  const { text, status } = await previewOf(
    stack.configure(changed(settings, edits)),
    "--",
    "--refresh=false",
  );
  expect(text).toMatch(/^## ⛔ Refused: `drift`/);
  expect(text).toMatch(reason);
  expect([status, /urn:|pulumi-nodejs/.test(text)]).toEqual([1, false]);
});

test("what was changed by hand is kept apart from what the settings change", async () => {
  const rules = await openstack("security group rule list drift-control");
  await Promise.all([
    openstack("server delete --wait drift-control-1"),
    openstack("server stop drift-workers-2"),
    openstack(
      "security group rule delete",
      rules.find((rule) => rule["IP Range"] === `${settings.allowedCidrs}`).ID,
    ),
    openstack("security group rule create --protocol tcp --dst-port 22 drift-workers"),
    openstack("security group create drift-foreign").then(() =>
      openstack("port set --security-group drift-foreign drift-workers-1"),
    ),
  ]);
  await eventually(async () =>
    expect((await openstack("server show drift-workers-2")).status).toBe("SHUTOFF"),
  );
  const { text, status } = await previewOf(
    stack.configure(changed(settings, { "nodeGroups.workers.nodes": 3 })),
    "--fail-on=drift",
  );

  expect(text).toMatch(/^## 🟡 Disruptive: `drift` \(changed by hand\)/);
  expect(itemsOf(text)).toContainEqual(
    expect.stringMatching(/loses its quorum.*0 of 1 up at worst, with `drift-control-1` down/),
  );
  expect(itemsOf(text, "Changed by hand")).toEqual(
    expect.arrayContaining([
      expect.stringMatching(
        /^\*\*Everyone.* can reach `drift-workers` on TCP 22 \(SSH\), by a rule that `up` leaves/,
      ),
      expect.stringMatching(/^The security group \S+ was added to `drift-workers-1`/),
      "The machine `drift-control-1`: gone, and `up` makes it anew.",
      expect.stringMatching(/^The machine `drift-workers-2`: `powerState` is `shutoff`/),
      expect.stringMatching(/^A rule or listener is gone.* can again reach `drift-control` on TCP 6443/),
    ]),
  );
  expect(itemsOf(text, "Machines")).toEqual([
    "Added: `drift-workers-3`, with flavor `small`, on the image `blank`.",
  ]);
  expect(status).toBe(3);
});

test("status names those machines, and the ones on an old image", async () => {
  const state = await stack.configure(changed(settings, { image: "drift-next" })).state();
  expect(await statusOf(stack)).toMatchObject({
    exit: 3,
    healths: { Machines: "unhealthy", Behind: "attention", Drift: "attention" },
    problems: {
      Machines: ["drift-control-1: gone", "drift-workers-2: SHUTOFF"],
      Behind: ["drift-workers-1: runs an old image", "drift-workers-2: runs an old image"],
    },
  });
  expect(await stack.state()).toBe(state);
});

test("outside the lab, where the cloud does not answer, nothing is healthy", async () => {
  const { exit, healths } = await statusOf({ ...stack, within: ["unshare", "--net"] }, "--timeout=20");
  expect([exit, healths]).toEqual([4, { Machines: "unknown", Behind: "unknown", Drift: "unknown" }]);
});
