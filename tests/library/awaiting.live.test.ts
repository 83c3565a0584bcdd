// A group that is declared after an await, on the real engine. Every `up` here skips its preview.
import { openstack, stackInLab } from "../support/openstack-lab";

const workers = { dataDisks: { data: { sizeGiB: 1 } } };
const attachedServer = async () =>
  (await openstack("volume show late-workers-1-data")).attachments[0]?.server_id;
let stack, server;

beforeAll(async () => {
  stack = await stackInLab("late", { workers }, { program: "tests/support/programs/awaiting.ts" });
  await stack.up();
  server = await attachedServer();
});
afterAll(async () => {
  await stack.destroy();
  stack.remove();
});

test("the network has the MTU that it was given", async () => {
  expect((await openstack("network show late")).mtu).toBe(1300);
});

test("its server waits for its own guard, and the group does not count as removed", async () => {
  stack.configure({ workers: { ...workers, generation: 2, image: "retired" } });
  const { ok, output } = await stack.attempt("up");
  expect(output).toContain(`can't set up workers-1: image "retired"`);
  expect(output).not.toMatch(/would delete the data|wait for one another/);
  expect([ok, await attachedServer()]).toEqual([false, server]);
});

test("once it has left the program, its data disk stops the run before anything is deleted", async () => {
  const { ok, output, changes } = await stack.configure({}).attempt("up");
  expect(output).toContain("would delete the data disk workers-1.data");
  expect([ok, changes, await attachedServer()]).toEqual([false, [], expect.stringMatching(server)]);
});

test("components that wait for each other stop the run, and nothing is taken for removed", async () => {
  const { ok, output, changes } = await stack.configure({ workers, deadlock: true }).attempt("up");
  expect(output).toContain("The cluster's resources wait for one another");
  expect([ok, changes, await attachedServer()]).toEqual([false, [], expect.stringMatching(server)]);
});
