import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { changedKeys, type Provider } from "../../core/provider";
import { cpuModeOn, type DomainDescription, type DomainHardware, domainXml } from "../../render/libvirt-xml";
import { removeConsoleLog } from "./console-log";
import { type DomainDefinition, findDomain, hardwareOf, liveDomain } from "./domain-definition";
import { releaseFromFilter } from "./filter-provider";
import { diffOf, GONE, seen } from "./lifecycle";
import { isOurs, requireOurs } from "./ownership";
import { type OnHost, Virsh, VirshError } from "./virsh";

export interface DomainInputs extends OnHost, DomainDescription {
  generation: string;
  autostart: boolean;
  /** Always "running" as an input, so that `up` starts what `refresh` found stopped. */
  state: string;
  shutdownSeconds: number;
  /** The pool that holds `consoleFile`. */
  consolePool: string;
}

export interface DomainOutputs extends DomainInputs {
  /** New after each create and update. */
  incarnation: string;
  wasStopped: boolean;
}

/** What takes a restart to change. */
const HARDWARE = ["cpus", "memoryMiB", "cpuMode", "vnc", "seed", "dataDisks", "interfaces"] as const;

const differs = (one: DomainHardware, other: DomainHardware) => changedKeys(one, other, HARDWARE).length > 0;

async function domainTypeFor(virsh: Virsh, { cpuMode }: DomainInputs): Promise<"kvm" | "qemu"> {
  const capabilities = await virsh.run("capabilities");
  if (/<domain type=.kvm./.test(capabilities)) return "kvm";
  if (cpuMode !== "host-passthrough") return "qemu";
  throw new Error(
    `libvirt.cpuMode host-passthrough needs KVM, which ${virsh.uri} lacks. Remove the setting.`,
  );
}

async function shutDown(virsh: Virsh, { name, shutdownSeconds }: DomainInputs): Promise<void> {
  const deadline = Date.now() + shutdownSeconds * 1000;
  for (let second = 0; await virsh.isActive("domain", name); second++) {
    if (Date.now() >= deadline) {
      console.log(`${name} did not shut down within ${shutdownSeconds} s, and is switched off.`);
      return switchOff(virsh, name);
    }
    // A guest that is still booting misses the request, and one that has just ended fails it.
    if (second % 15 === 0) await virsh.run("shutdown", name).catch(() => undefined);
    await sleep(1000);
  }
}

async function switchOff(virsh: Virsh, name: string): Promise<void> {
  await virsh.run("destroy", name).catch(async (error: unknown) => {
    if (await virsh.isActive("domain", name)) throw error;
  });
}

/** Stores the definition and gets the domain running on it, with a restart only if its hardware differs. */
async function establish(virsh: Virsh, inputs: DomainInputs, before?: DomainDefinition) {
  const { name, mark, autostart, bootDisk } = inputs;
  requireOurs(`A domain named ${name}`, before, mark);
  const bootsFrom = before ? hardwareOf(before).bootDisk : bootDisk;
  if (bootsFrom !== bootDisk) {
    throw new Error(
      `${name} boots from ${bootsFrom}, as after an external snapshot, and would lose what that holds. Merge it ` +
        `into ${bootDisk} with \`virsh blockcommit --active --pivot\`, or rebuild the machine by its generation.`,
    );
  }

  await virsh.send(domainXml(inputs, mark, await domainTypeFor(virsh, inputs), before?.uuid), "define");
  await virsh.run("autostart", name, ...(autostart ? [] : ["--disable"]));

  const state = await virsh.run("domstate", name);
  if (state === "paused") await virsh.run("resume", name);
  else if (state !== "running") await switchOff(virsh, name);
  if (differs(hardwareOf(await liveDomain(virsh, name)), inputs)) await shutDown(virsh, inputs);
  if (!(await virsh.isActive("domain", name))) await virsh.run("start", name);
  return { ...inputs, incarnation: randomUUID(), wasStopped: state !== "running" };
}

async function remove(virsh: Virsh, inputs: DomainInputs): Promise<void> {
  const { name, mark, dataDisks } = inputs;
  const domain = await findDomain(virsh, name);
  if (domain && isOurs(domain, mark)) {
    // Only data disks outlive the domain, so only they are worth the wait.
    await (Object.keys(dataDisks).length > 0 ? shutDown(virsh, inputs) : switchOff(virsh, name));
    await virsh.run("undefine", name, "--managed-save", "--snapshots-metadata", "--nvram");
  }
  for (const { filter, mac } of inputs.interfaces) if (filter) await releaseFromFilter(virsh, filter, mac);
  await removeConsoleLog(inputs);
}

export const domainProvider: Provider<DomainInputs, DomainOutputs> = {
  diff: diffOf<DomainInputs>(
    [...HARDWARE, "uri", "labels", "autostart", "state", "shutdownSeconds"],
    ["generation", "bootDisk"],
  ),

  async create(inputs) {
    const virsh = new Virsh(inputs.uri);
    const leftOver = await findDomain(virsh, inputs.name);
    const outs = await establish(virsh, inputs, leftOver).catch(async (error: unknown) => {
      if (!leftOver && error instanceof VirshError) await remove(virsh, inputs);
      throw error;
    });
    return { id: inputs.name, outs };
  },

  async read(name, { incarnation, wasStopped, ...olds }: DomainOutputs) {
    const virsh = new Virsh(olds.uri);
    const stored = await findDomain(virsh, name);
    if (!stored || !isOurs(stored, olds.mark)) return GONE;

    const versions = [hardwareOf(stored), hardwareOf(await liveDomain(virsh, name))];
    // Another boot disk is left out, as it would ask for a rebuild, which only a generation may.
    const { bootDisk, ...hardware } = versions.find((version) => differs(version, olds)) ?? olds;
    const storedMode = stored.cpu?.mode ?? "custom";
    const inputs = {
      ...olds,
      ...hardware,
      ...(storedMode !== cpuModeOn(stored.type, olds.cpuMode) && { cpuMode: storedMode }),
      autostart: await virsh.has("domain", name, "--autostart"),
      state: await virsh.run("domstate", name),
    };
    return { ...seen(name, inputs), props: { ...inputs, incarnation, wasStopped } };
  },

  async update(name, _olds, news) {
    const virsh = new Virsh(news.uri);
    const before = await findDomain(virsh, name);
    if (!before) throw virsh.missing(`The domain ${name}`);
    return { outs: await establish(virsh, news, before) };
  },

  async delete(_name, olds) {
    await remove(new Virsh(olds.uri), olds);
  },
};
