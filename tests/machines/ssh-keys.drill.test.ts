// Keys on the whole stack, on both backends. A real sshd stands in for each machine. Each test carries on from the last.
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { itemsOf } from "../support/digest";
import { LibvirtLab } from "../support/libvirt-lab";
import { changed } from "../support/openstack-changes";
import { inLab, stackInLab } from "../support/openstack-lab";
import { previewOf } from "../support/review";
import { succeed } from "../support/stack";
import { standInGuest, withoutLogins } from "../support/stand-in-guests";
import { forgetKeyRecords, machineFrom, personIn, stackKeyOf } from "../support/stand-in-logins";

/** Each machine's name and address, as the stack's own `sshConfig` has them, and its user data. */
async function machinesOf(stack, userDataOf) {
  const { deployment } = JSON.parse(await stack.state("--show-secrets"));
  const texts = deployment.resources.flatMap((resource) => userDataOf(resource) ?? []);
  return [...(await stack.outputs()).sshConfig.matchAll(/Host (\S+)\n {2}HostName (\S+)/g)].map(
    ([, name, address]) => ({
      name,
      address,
      userData: texts.find((text) => text.includes(`hostname: ${name}\n`)),
    }),
  );
}

const revealed = (secret) => secret && JSON.parse(secret.plaintext);
const group = (role, size) => ({ role, nodes: 1, readyTimeoutSeconds: 5, ...size });

const BACKENDS = {
  async openstack() {
    const size = { flavor: "small" };
    const settings = {
      ...{ backend: "openstack", image: "blank", allowedCidrs: ["198.51.100.0/24"], bastion: size },
      network: { cidr: "10.77.0.0/24" },
      api: { mode: "floating-ip" },
      nodeGroups: { control: group("control-plane", size), workers: group("worker", size) },
    };
    const stack = await stackInLab("keys", settings);
    const addresses = [];
    const onLoopback = (verb, address) =>
      succeed([...inLab, "ip", "address", verb, `${address}/32`, "dev", "lo"]);
    return {
      settings,
      stack,
      userDataOf: ({ type, inputs }) => (type.endsWith(":Instance") ? revealed(inputs.userData) : undefined),
      async placeOf({ address }) {
        addresses.push(address);
        await onLoopback("replace", address);
        return inLab;
      },
      async remove() {
        for (const address of addresses) await onLoopback("delete", address);
        await stack.destroy();
        stack.remove();
      },
    };
  },

  async libvirt() {
    const lab = await LibvirtLab.start();
    const size = { cpus: 1, memoryMiB: 128 };
    const settings = {
      backend: "libvirt",
      image: writeBootSector(join(lab.folder, "idle.img"), "idle"),
      nodeGroups: { control: group("control-plane", size), workers: group("worker", size) },
      libvirt: { balancer: { ...size, readyTimeoutSeconds: 5 } },
    };
    return {
      settings,
      stack: await lab.stack("keys", settings, { env: withoutLogins(lab) }),
      userDataOf: ({ type, inputs }) =>
        type.endsWith(":LibvirtSeed") ? revealed(inputs.files["user-data"]) : undefined,
      placeOf: ({ name, address }) => standInGuest(lab, name, `${address}/16`, "10.20.0.1"),
      remove: () => lab.stop(),
    };
  },
};

describe.each(Object.keys(BACKENDS))("on %s", (name) => {
  const [NONE, ALL] = [Array(3).fill(false), Array(3).fill(true)];
  const machines = [];
  let backend, stack, alice, bob, firstKey;

  const configure = (people, keyGeneration = 1, more = {}) => {
    const sshKeys = people.map(({ publicKey }) => publicKey);
    return stack.configure(
      changed(backend.settings, { sshKeys, machines: { user: "ops", keyGeneration }, ...more }),
    );
  };
  const admitting = (file, user) => Promise.all(machines.map((machine) => machine.admits(file, user)));

  beforeAll(async () => {
    backend = await BACKENDS[name]();
    ({ stack } = backend);
    const { folder } = stack;
    [alice, bob] = [await personIn(folder, "alice"), await personIn(folder, "bob")];
    await configure([alice]).preview("--save-plan=plan.json");
    await stack.up("--plan=plan.json");
    stack.env.PATH = process.env.PATH;
    firstKey = await stackKeyOf(stack);
    for (const machine of await machinesOf(stack, backend.userDataOf)) {
      const within = await backend.placeOf(machine);
      machines.push(await machineFrom(machine.userData, { folder, within, address: machine.address }));
    }
  });
  afterAll(async () => {
    await Promise.all(machines.map((machine) => machine.stop()));
    await backend.remove();
  });

  test("a state without a record of keys, as of release 0.1.0, has its machines brought up to date", async () => {
    await forgetKeyRecords(stack);
    await configure([bob]).up();
    expect([await admitting(alice.file, "ops"), await admitting(bob.file, "ops")]).toEqual([NONE, ALL]);
  });

  test("the summary tells who comes and goes, and that the stack's key is rotated", async () => {
    const { text } = await previewOf(configure([alice], 2));
    expect(itemsOf(text)).toContainEqual(expect.stringContaining("The stack's own SSH key is rotated"));
    expect(itemsOf(text, "Who can newly")).toEqual([expect.stringContaining("(`alice`) can log in")]);
    expect(itemsOf(text, "Who no longer")).toEqual([expect.stringContaining("(`bob`) can no longer log in")]);
  });

  test("while a machine is off the old key stays everywhere, and settings that are set back reach the others", async () => {
    await machines[2].stop();
    const { ok, output } = await configure([alice, bob], 2).attempt("up");
    expect([ok, output]).toEqual([
      false,
      expect.stringContaining("The SSH keys could not be changed on 1 of"),
    ]);
    await machines[2].start();
    expect(await admitting(firstKey)).toEqual(ALL);
    expect(await admitting(alice.file)).toContain(true);

    await configure([bob], 1).up();
    expect([await admitting(alice.file), await admitting(firstKey)]).toEqual([NONE, ALL]);
  });

  test("a replacement that skips the preview is refused too, and the rotation after it replaces no machine", async () => {
    const { ok, output } = await stack.attempt("up", "--replace", "**PrivateKey::login");
    expect([ok, output]).toEqual([false, expect.stringContaining("The key login can't be replaced")]);

    await configure([bob], 3).preview("--save-plan=plan.json");
    const { changes } = await stack.up("--plan=plan.json");
    expect(changes.filter((change) => / (Instance|Libvirt\w+) /.test(change))).toEqual([]);
    expect([await admitting(firstKey), await admitting(await stackKeyOf(stack))]).toEqual([NONE, ALL]);
    await stack.preview("--expect-no-changes");
  });

  if (name === "openstack") {
    test("without the bastion, a change of keys is refused before anything is deleted", async () => {
      const { ok, output, changes } = await configure([], 3, { bastion: undefined }).attempt("up");
      expect([ok, output]).toEqual([false, expect.stringContaining("sshKeys can't change")]);
      expect(changes.filter((change) => /^delete|Keyring/.test(change))).toEqual([]);
    });
  }
});
