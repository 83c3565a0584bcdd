import { randomUUID } from "node:crypto";
import { changedKeys, type Provider } from "../../runtime/provider";
import { cpuModeOn, type DomainDescription, type DomainHardware, domainXml } from "../render/xml";
import { memoryRefusal } from "./capacity-provider";
import { removeConsoleLog } from "./console-log";
import {
  type DomainDefinition,
  findDomain,
  findOwnDomain,
  hardwareOf,
  hasDataDisks,
  laterGeneration,
  liveDomain,
  type OwnDevices,
} from "./domain-definition";
import { diskXmlIn, editDomainXml } from "./domain-edit";
import { isUnplugged, removeDomain, shutDown, switchOff } from "./domain-power";
import { releaseFromFilter } from "./filter-provider";
import { HostView } from "./host-view";
import { diffOf, GONE, readResult, checkResult } from "./lifecycle";
import { requireOurs } from "./ownership";
import { requireNoSnapshot, snapshotRefusal } from "./snapshots";
import { type OnHost, Virsh, VirshError } from "./virsh";

export interface DomainInputs extends OnHost, DomainDescription {
  autostart: boolean;
  /** Always "running" as an input, so that `up` starts what `refresh` found stopped or unplugged. */
  state: string;
  shutdownSeconds: number;
  /** The pool that holds `consoleFile`. */
  consolePool: string;
  /** Set by a refresh: why the domain must not change. States store the reason under this name. */
  obstacle?: string;
}

export interface DomainOutputs extends DomainInputs {
  /** A random value that is new after each create and update, so that the resources after the domain run again. */
  incarnation: string;
  wasStopped: boolean;
}

/** The inputs whose change needs a restart, apart from a new data disk. */
const HARDWARE = ["cpus", "memoryMiB", "cpuMode", "vnc", "seed", "dataDisks", "interfaces"] as const;
const UPDATES = [...HARDWARE, "uri", "labels", "metadata", "autostart", "state", "shutdownSeconds"] as const;

const differs = (one: DomainHardware, other: DomainHardware) => changedKeys(one, other, HARDWARE).length > 0;
const macsOf = ({ interfaces }: DomainHardware) => interfaces.map(({ mac }) => mac);

async function xmlFor(virsh: Virsh, inputs: DomainInputs): Promise<string> {
  const hasKvm = /<domain type=.kvm./.test(await virsh.run("capabilities"));
  if (!hasKvm && inputs.cpuMode === "host-passthrough") {
    throw new Error(
      `libvirt.cpuMode host-passthrough needs KVM, which ${virsh.uri} lacks. Remove the setting.`,
    );
  }
  return domainXml(inputs, inputs.mark, hasKvm ? "kvm" : "qemu");
}

function setAutostart(virsh: Virsh, { name, autostart }: DomainInputs) {
  return virsh.run("autostart", name, ...(autostart ? [] : ["--disable"]));
}

/** Throws if it is plain already that the domain would not start again. */
async function requireStartable(virsh: Virsh, inputs: DomainInputs, now: DomainHardware): Promise<void> {
  const { name, memoryMiB, interfaces } = inputs;
  const size = { [name]: { memoryMiB, setting: "its memoryMiB" } };
  const reason = memoryMiB > now.memoryMiB && (await memoryRefusal(virsh, size));
  if (reason) throw new Error(`${name} was left as it is: ${reason}.`);
  for (const { network } of interfaces) {
    if (!network || (await virsh.isActive("network", network))) continue;
    throw new Error(`${name} was left as it is, as its network ${network} does not run. Start that network.`);
  }
}

/** Plugs the new data disks of the stored definition into the running domain, unless that has to restart anyway. */
async function attachNewDisks(virsh: Virsh, inputs: DomainInputs, own: OwnDevices): Promise<void> {
  const running = hardwareOf(await liveDomain(virsh, inputs.name), own);
  const added = Object.entries(inputs.dataDisks).filter(
    ([serial]) => !Object.hasOwn(running.dataDisks, serial),
  );
  const grown = { ...running, dataDisks: { ...running.dataDisks, ...Object.fromEntries(added) } };
  if (added.length === 0 || differs(grown, inputs)) return;
  const storedXml = await virsh.run("dumpxml", inputs.name, "--inactive");
  for (const [, path] of added) {
    await virsh.send(diskXmlIn(storedXml, path), "attach-device", inputs.name, "--live");
  }
}

/**
 * Makes the domain run with its stored definition. It is restarted only if it runs with other hardware, or has lost
 * its link.
 */
async function runAsDefined(
  virsh: Virsh,
  inputs: DomainInputs,
  own: OwnDevices,
  state: string,
): Promise<void> {
  const { name, shutdownSeconds } = inputs;
  if (state === "paused") await virsh.run("resume", name);
  else if (state !== "running") await switchOff(virsh, name);
  // The domain is started before the comparison, because a saved domain resumes with the hardware that it had when it
  // was saved.
  if (!(await virsh.isActive("domain", name))) await virsh.run("start", name);

  await attachNewDisks(virsh, inputs, own);
  const live = await liveDomain(virsh, name);
  if (!differs(hardwareOf(live, own), inputs) && !(await isUnplugged(virsh, live, macsOf(inputs)))) return;
  await shutDown(virsh, name, shutdownSeconds);
  await virsh.run("start", name);
}

/** Puts the earlier definition back after a `failure`, and gives the error that says how that went. */
async function rollBack(virsh: Virsh, name: string, earlierXml: string, failure: Error): Promise<Error> {
  try {
    await virsh.send(earlierXml, "define");
    if (!(await virsh.isActive("domain", name))) await virsh.run("start", name);
    return new Error(`${name} did not start as it should be, and runs as it was before. ${failure.message}`);
  } catch (error) {
    return new Error(
      `${name} did not start. ${failure.message}\nNor did it as it was before. ${(error as Error).message}`,
    );
  }
}

/** Changes a domain that exists. `olds` names the devices that the stack gave it before. */
async function change(virsh: Virsh, stored: DomainDefinition, olds: DomainHardware, inputs: DomainInputs) {
  const { name, mark: ownerId } = inputs;
  requireOurs(`A domain named ${name}`, stored, ownerId);
  const own = { ...inputs, dataDisks: { ...olds.dataDisks, ...inputs.dataDisks } };
  const live = await liveDomain(virsh, name);
  for (const version of [stored, live]) requireNoSnapshot(version, own);
  await requireStartable(virsh, inputs, hardwareOf(live, own));
  const state = await virsh.run("domstate", name);
  const wasStopped = state !== "running" || (await isUnplugged(virsh, live, macsOf(inputs)));

  const built = { ...inputs, ...laterGeneration(stored, inputs.generation) };
  const storedXml = await virsh.run("dumpxml", name, "--inactive", "--security-info");
  const kept = Object.values(inputs.dataDisks);
  const dropped = Object.values(hardwareOf(stored, own).dataDisks).filter((path) => !kept.includes(path));
  await virsh.send(editDomainXml(storedXml, await xmlFor(virsh, built), dropped), "define");
  await runAsDefined(virsh, inputs, own, state).catch(async (error: Error) => {
    throw await rollBack(virsh, name, storedXml, error);
  });
  await setAutostart(virsh, inputs);
  return { ...built, incarnation: randomUUID(), wasStopped };
}

async function build(virsh: Virsh, inputs: DomainInputs) {
  try {
    await virsh.send(await xmlFor(virsh, inputs), "define");
    await setAutostart(virsh, inputs);
    await virsh.run("start", inputs.name);
  } catch (error) {
    if (error instanceof VirshError) await remove(virsh, inputs);
    throw error;
  }
  return { ...inputs, incarnation: randomUUID(), wasStopped: true };
}

async function remove(virsh: Virsh, inputs: DomainInputs): Promise<void> {
  const { name, mark: ownerId, shutdownSeconds } = inputs;
  const domain = await findOwnDomain(virsh, name, ownerId);
  if (domain) {
    requireNoSnapshot(domain, inputs);
    await removeDomain(virsh, name, hasDataDisks(domain) ? shutdownSeconds : 0);
  }
  for (const { filter, mac } of inputs.interfaces) if (filter) await releaseFromFilter(virsh, filter, mac);
  await removeConsoleLog(inputs);
}

export const domainProvider: Provider<DomainInputs, DomainOutputs> = {
  check: async (olds, news) =>
    checkResult(news, changedKeys(olds, news, UPDATES).length > 0 && olds.obstacle),

  diff: diffOf<DomainInputs>([...UPDATES], ["generation", "bootDisk"]),

  async create(inputs) {
    const virsh = new Virsh(inputs.uri);
    const leftOver = await findDomain(virsh, inputs.name);
    const outs = await (leftOver ? change(virsh, leftOver, inputs, inputs) : build(virsh, inputs));
    return { id: inputs.name, outs };
  },

  async read(name, { incarnation, wasStopped, ...olds }: DomainOutputs) {
    const host = HostView.of(olds);
    const observed = await host.domain(name);
    if (!observed) return GONE;

    const { stored, live, state } = observed;
    const versions = [hardwareOf(stored, olds), hardwareOf(live, olds)];
    // A different boot disk is not reported, as that would replace the domain, which only a new generation may do.
    const { bootDisk, ...hardware } = versions.find((version) => differs(version, olds)) ?? olds;
    const storedMode = stored.cpu?.mode ?? "custom";
    const now = {
      ...olds,
      ...hardware,
      ...laterGeneration(stored, olds.generation),
      ...(storedMode !== cpuModeOn(stored.type, olds.cpuMode) && { cpuMode: storedMode }),
      autostart: await host.has("domain", name, "--autostart"),
      state: (await isUnplugged(host, live, macsOf(olds))) ? "unplugged" : state,
    };
    const reason = snapshotRefusal(stored, olds);
    return {
      ...readResult<DomainInputs>(name, now, reason ? { obstacle: reason } : {}),
      props: { ...now, incarnation, wasStopped },
    };
  },

  async update(name, olds, news) {
    const virsh = new Virsh(news.uri);
    const stored = await findDomain(virsh, name);
    if (!stored) throw virsh.missing(`The domain ${name}`);
    return { outs: await change(virsh, stored, olds, { ...news, generation: olds.generation }) };
  },

  async delete(_name, olds) {
    await remove(new Virsh(olds.uri), olds);
  },
};
