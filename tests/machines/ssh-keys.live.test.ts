// Keys on running machines, with the real engine and real logins. Each test carries on from the one before.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { INTERRUPTIONS } from "../support/faults";
import { Lan } from "../support/lan";
import { succeed, TestStack } from "../support/stack";
import { forgetKeyRecords, machineFrom, personIn, stackKeyOf } from "../support/stand-in-logins";

let machines = [];
let lan, stack, alice, bob, firstKey;

const configure = (people, keyGeneration) =>
  stack.configure({
    sshKeys: people.map(({ publicKey }) => publicKey),
    machines: { user: "ops", keyGeneration },
  });
const admitting = (file, user) => Promise.all(machines.map((machine) => machine.admits(file, user)));

beforeAll(async () => {
  lan = await Lan.create();
  const within = await lan.machine("office", "10.40.0.1");
  stack = await TestStack.create("keys", {}, { within, program: "tests/support/programs/logins.ts" });
  const { folder } = stack;
  [alice, bob] = [await personIn(folder, "alice"), await personIn(folder, "bob")];

  // The machines do not exist yet, so a first run that logged in would fail.
  await configure([alice], 1).up();
  firstKey = await stackKeyOf(stack);
  const boot = async (userData, index) => {
    const address = `10.40.0.${index + 2}`;
    return machineFrom(userData, { folder, address, within: await lan.machine(`m${index}`, address) });
  };
  machines = await Promise.all((await stack.outputs()).userData.map(boot));
});
afterAll(async () => {
  await Promise.all(machines.map((machine) => machine.stop()));
  await lan.remove();
  stack.remove();
});

test("machines from a state without a record of keys lose the key that left sshKeys, and gain the new one", async () => {
  await forgetKeyRecords(stack);
  await configure([bob], 1).up();
  expect(await admitting(alice.file, "ops")).toEqual([false, false]);
  expect(await admitting(alice.file)).toEqual([false, false]);
  expect(await admitting(bob.file, "ops")).toEqual([true, true]);
});

test("the stack's key can't be replaced", async () => {
  const urn =
    "urn:pulumi:keys::kube-foundation::kube-foundation:index:ClusterLogin$tls:index/privateKey:PrivateKey::login";
  const { ok, output } = await stack.attempt("preview", "--replace", urn);
  expect(ok).toBe(false);
  expect(output).toContain("set machines.keyGeneration to 2");
});

test("a rotation that is killed while it takes the old key away is finished by the next run", async () => {
  // Only the step that takes the old key away logs in with a single key. It hangs on the node.
  const [bin, reached] = [join(stack.folder, "bin"), join(stack.folder, "reached")];
  mkdirSync(bin);
  const ssh = (await succeed(["which", "ssh"])).trim();
  const hang = `[ "$3" = node ] && [ ! -e "$(dirname "$2")/key-0" ] && mkdir ${reached} && sleep 600`;
  writeFileSync(join(bin, "ssh"), `#!/bin/sh\n${hang}\nexec ${ssh} "$@"\n`, { mode: 0o755 });
  stack.env.PATH = `${bin}:${stack.env.PATH}`;
  const isHalfDone = async () => existsSync(reached) && !(await machines[0].admits(firstKey));
  await INTERRUPTIONS["kill -9"](configure([bob], 2), ["up"], isHalfDone);
  expect(await admitting(firstKey)).toEqual([false, true]);

  await stack.pulumi("cancel", "--yes");
  await stack.up();
  expect(await admitting(firstKey)).toEqual([false, false]);
  expect(await admitting(await stackKeyOf(stack))).toEqual([true, true]);
  expect(await admitting(bob.file)).toEqual([true, true]);
  expect(await stack.state()).not.toContain("PRIVATE KEY");
});

test("a run that changes no key logs in nowhere", async () => {
  const connections = () => machines.map((machine) => machine.connections());
  const before = connections();
  await stack.up("--refresh", "--expect-no-changes");
  expect(connections()).toEqual(before);
});
