// The parts that lean on the internals of Pulumi's SDK, on its newest release. All other tests have the oldest that
// the package allows. Each test carries on from the one before.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { Consumer } from "../support/consumer";
import { LibvirtLab } from "../support/libvirt-lab";
import { changed } from "../support/openstack-changes";
import { succeed, STACK_TRACE } from "../support/stack";
import { withoutLogins } from "../support/stand-in-guests";

const PROGRAM = `import { Config } from "@pulumi/pulumi";
import { ClusterLogin, LibvirtCluster, type LibvirtClusterArgs } from "kube-foundation/libvirt";

const args = new Config().requireObject<Omit<LibvirtClusterArgs, "login">>("args");
new LibvirtCluster("cluster", { ...args, login: new ClusterLogin("login") });

export const node = process.versions.node;
`;

const consumer = new Consumer();
let lab, stack, args;
const configure = (changes) => stack.configure({ args: changed(args, changes) });

beforeAll(async () => {
  lab = await LibvirtLab.start();
  consumer.env = { PATH: `/opt/node-22/bin:${withoutLogins(lab).PATH}` };
  const newest = (await succeed(["npm", "view", "@pulumi/pulumi", "version"])).trim();
  await consumer.start("the tarball", `@pulumi/pulumi@${newest}`);

  const tiny = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 5 };
  args = {
    clusterName: "new",
    image: writeBootSector(join(lab.folder, "idle.img"), "idle"),
    libvirt: { balancer: tiny },
    nodeGroups: {
      control: { ...tiny, role: "control-plane", nodes: 1, dataDisks: { data: { sizeGiB: 1 } } },
    },
  };
  stack = await lab.stack("newest", { args }, { ...consumer.write(PROGRAM), refreshes: true });
});
afterAll(async () => {
  await lab.stop();
  consumer.remove();
});

test("the project has one SDK, which is newer than the checkout's", async () => {
  const versionIn = (folder) =>
    JSON.parse(readFileSync(join(folder, "node_modules/@pulumi/pulumi/package.json"), "utf8")).version;
  const [own, newest] = [versionIn("."), versionIn(consumer.folder)];
  process.stderr.write(`The newest @pulumi/pulumi is ${newest}.\n`);
  expect(newest.localeCompare(own, "en", { numeric: true })).toBe(1);
  const copies = await succeed(["npm", "ls", "--all", "--parseable", "@pulumi/pulumi"], {
    cwd: consumer.folder,
  });
  expect(copies.trim().split("\n")).toHaveLength(1);
});

test("a first preview gets past its unknown values, and up makes what it lists", async () => {
  const { changes } = await stack.preview();
  // That run has checked the program against the SDK's types.
  stack.env.PULUMI_NODEJS_TRANSPILE_ONLY = "true";
  expect((await stack.up()).changes).toEqual(changes);
  expect(await lab.virsh("domstate", "new-control-1")).toBe("running");
  expect((await stack.outputs()).node).toMatch(/^22\./);
  expect(await stack.state()).not.toContain("PRIVATE KEY");
});

test("a refresh and a second up change no machine", async () => {
  // The stand-in for SSH shows the refresh none of HAProxy's files.
  expect((await stack.up()).changes).toEqual(["update Push cluster-lb-1-configuration"]);
});

test.each([
  [
    "a guard",
    { "network.cidr": "10.30.0.0/16" },
    "network.cidr can't change from 10.20.0.0/16 to 10.30.0.0/16",
  ],
  ["the stack's own state", { "nodeGroups.control.dataDisks": {} }, "write `discardDisks: [control.data]`"],
])("%s refuses a change, in plain words", async (_, changes, message) => {
  const output = await configure(changes).refusal();
  expect(output).toContain(message);
  expect(output).not.toMatch(STACK_TRACE);
});

test("destroy runs the providers without the program, and leaves nothing", async () => {
  await stack.destroy();
  expect(await lab.inventory()).toEqual([]);
});
