// The step that edits a running machine's keys, against a real sshd on loopback in a namespace of its own.
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bodyOf } from "../../components/machines/keys/ledger";
import { authorizedKeysProvider as provider } from "../../components/machines/keys/authorized-keys-provider";
import { renderCloudInit } from "../../components/machines/cloud-init";
import { machines as machineSettings } from "../../components/machines/settings";
import { Lan } from "../support/lan";
import { machineFrom, personIn } from "../support/stand-in-logins";

const folder = mkdtempSync(join(tmpdir(), "authorized-keys-"));
const OURS = "home/kube-foundation/.ssh/authorized_keys";
let lan, within, machine, hostKey, own, alice, bob, carol;

const pairOf = ({ file, publicKey }) => ({ privateKey: readFileSync(file, "utf8"), publicKey });
const keysOf = (people) => people.map(({ publicKey }) => publicKey);

async function boot(people, { user = undefined, job = undefined, sshd = [] } = {}) {
  const first = { hostname: "m", hostKey: pairOf(hostKey), stackKey: own.publicKey, sshKeys: keysOf(people) };
  const text = renderCloudInit(
    { ...first, machines: machineSettings.parse({ user }) },
    { job, userData: "#!/bin/sh" },
  );
  machine = await machineFrom(text, { folder, within, address: "127.0.0.1", sshd });
}

const hostAt = (name, address) => ({
  ...{ name, address, user: "kube-foundation", hostKey: hostKey.publicKey },
  proxyCommand: `${within.join(" ")} bash -c 'exec 3<>/dev/tcp/%h/22 || exit; cat <&0 >&3 & exec cat <&3'`,
});

const inputs = (revision, people, withdrawn = [], more = {}) => ({
  ...{ login: "login", revision, rotations: 0, timeoutSeconds: 0 },
  hosts: [hostAt("m", "127.0.0.1")],
  pairs: [pairOf(own)],
  people: { sshKeys: keysOf(people) },
  withdrawn: Object.fromEntries(withdrawn.map(([{ publicKey }, at]) => [bodyOf(publicKey), at])),
  ...more,
});
const update = (since, ...rest) =>
  provider.update("keys", { revision: since, rotations: 0 }, inputs(...rest));

beforeAll(async () => {
  lan = await Lan.create();
  within = await lan.machine("m");
  const names = ["host", "own", "alice", "bob", "carol"];
  [hostKey, own, alice, bob, carol] = await Promise.all(names.map((name) => personIn(folder, name)));
});
afterEach(() => machine.stop());
afterAll(async () => {
  await lan.remove();
  rmSync(folder, { recursive: true });
});

test("keys from elsewhere stay, and so do a file's owner and mode", async () => {
  await boot([alice], { job: { users: [{ name: "backup", ssh_authorized_keys: [alice.publicKey] }] } });
  const byHand = `# Carol's\r\nfrom="127.0.0.1" ${carol.publicKey}`;
  appendFileSync(machine.pathOf(OURS), `restrict ${alice.publicKey}\n${byHand}`);
  const comment = ` it's "$(reboot)" \\n`;
  await update(0, 1, [{ publicKey: bob.publicKey + comment }], [[alice, 1]]);

  expect(readFileSync(machine.pathOf(OURS), "utf8")).toBe(
    `${own.publicKey}\n${byHand}\n${bob.publicKey}${comment}\n`,
  );
  expect(statSync(machine.pathOf(OURS))).toMatchObject({ uid: 4300, mode: 0o100600 });
  expect(await Promise.all([alice, bob, carol].map(({ file }) => machine.admits(file)))).toEqual([
    false,
    true,
    true,
  ]);
  expect([await machine.admits(alice.file, "backup"), await machine.admits(bob.file, "backup")]).toEqual([
    true,
    false,
  ]);
});

test("a key's options come and go", async () => {
  await boot([alice]);
  await update(0, 1, [{ publicKey: `from="192.0.2.10",command="echo a ssh-rsa b" ${alice.publicKey}` }]);
  expect(await machine.admits(alice.file)).toBe(false);
  await update(1, 2, [{ publicKey: `from="127.0.0.1" ${alice.publicKey}` }]);
  expect(await machine.admits(alice.file)).toBe(true);
  expect(readFileSync(machine.pathOf(OURS), "utf8")).toBe(
    `${own.publicKey}\nfrom="127.0.0.1" ${alice.publicKey}\n`,
  );
});

test("a key that was withdrawn earlier may be put back by hand", async () => {
  await boot([alice]);
  await update(1, 2, [bob], [[alice, 1]]);
  expect(await machine.admits(alice.file)).toBe(true);
});

test("a machine that was to be deleted, and is put back, loses the key that it missed", async () => {
  await boot([alice]);
  const without = inputs(1, [], [[alice, 1]], { hosts: [], removed: ["m"] });
  const { outs } = await provider.update("keys", { revision: 0, rotations: 0 }, without);
  expect(await provider.diff("keys", outs, without)).toEqual({ changes: false });

  const back = inputs(1, [], [[alice, 1]]);
  expect(await provider.diff("keys", outs, back)).toEqual({ changes: true });
  const caughtUp = await provider.update("keys", outs, back);
  expect(await machine.admits(alice.file)).toBe(false);
  expect(await provider.diff("keys", caughtUp.outs, back)).toEqual({ changes: false });
});

test("the account that the machine was built with gets its first key, whatever machines.user is now", async () => {
  await boot([], { user: "ops" });
  await update(0, 1, [], [], { people: { sshKeys: [bob.publicKey], user: "other" } });
  expect(await machine.admits(bob.file, "ops")).toBe(true);
});

test("keys are edited where sshd is told to look for them", async () => {
  await boot([alice], { sshd: ["AuthorizedKeysFile /etc/ssh/keys/%u"] });
  mkdirSync(machine.pathOf("etc/ssh/keys"));
  writeFileSync(machine.pathOf("etc/ssh/keys/kube-foundation"), readFileSync(machine.pathOf(OURS)));
  await update(0, 1, [bob], [[alice, 1]]);
  expect([await machine.admits(alice.file), await machine.admits(bob.file)]).toEqual([false, true]);
});

test("a machine whose sshd takes its keys from a program fails the run", async () => {
  await boot([alice], {
    sshd: ["AuthorizedKeysCommand /usr/bin/cat /etc/ssh/keys", "AuthorizedKeysCommandUser root"],
  });
  copyFileSync(machine.pathOf(OURS), machine.pathOf("etc/ssh/keys"));
  rmSync(machine.pathOf(OURS));
  await expect(update(0, 1, [], [[alice, 1]])).rejects.toThrow(
    "m: its sshd takes the keys of kube-foundation from",
  );
});

test("a machine that is off is named, and the others lose the key all the same", async () => {
  await boot([alice]);
  const hosts = [hostAt("off", "127.0.0.2"), hostAt("m", "127.0.0.1")];
  await expect(update(0, 1, [], [[alice, 1]], { hosts })).rejects.toThrow(
    /1 of 2 machines.*\n {2}off: SSH does not/,
  );
  expect(await machine.admits(alice.file)).toBe(false);
});
