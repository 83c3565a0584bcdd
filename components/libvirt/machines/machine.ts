import * as pulumi from "@pulumi/pulumi";
import { asOutput, mapInputs } from "../../runtime/arguments";
import { DynamicResource } from "../../runtime/dynamic";
import type { Machine } from "../machine";
import type { MachinePlan } from "../plan/cluster";
import { renderCloudInit } from "../../machines/cloud-init";
import { devicesOf, keepDevices } from "../../machines/devices/devices";
import { devicesCloudConfig } from "../../machines/devices/script";
import type { Dependency } from "../../machines/rollout/rollout";
import type { RolloutMachine } from "../../machines/rollout/survey";
import { ownNetworkConfig, renderMetaData, renderNetworkConfig } from "../render/nocloud";
import { STACK_USER } from "../../model/ssh";
import type { CloudConfig } from "../../model/user-data";
import type { LibvirtHost } from "./host";
import type { BootInputs } from "./boot-provider";
import type { FlushInputs } from "../plugin-driver/flush-provider";
import { isOutput, mapInput } from "../../validation/inputs";
import { pick } from "../../validation/shapes";
import type { DomainArgs } from "./driver";

export interface MachineOptions {
  /** What the machine's job needs on its first boot. */
  cloudConfig?: pulumi.Input<CloudConfig>;
  /** The machine is rebuilt or restarted only after these resources are done. */
  after?: Dependency[];
}

export interface LibvirtMachine extends Machine {
  plan: MachinePlan;
  /** The machine's generation. A change of it rebuilds the machine. */
  generation: Promise<string>;
  /** The prefix of the names of the machine's resources. */
  resourceName: string;
  /** The id of the boot disk, which changes only when the machine is rebuilt. */
  diskId: pulumi.Input<string>;
  /** The ids of the data disks, by name. */
  diskIds: Record<string, pulumi.Input<string>>;
  /** The resources that are done once the machine has booted and has its mounts. */
  equipped: pulumi.Resource[];
  /** Whether the machine was already stopped before its last change, so that the change caused no outage. */
  wasStopped: pulumi.Output<boolean>;
}

const LONGEST_SHUTDOWN_SECONDS = 300;

export function machineResourceName(libvirtHost: LibvirtHost, { labels, number }: MachinePlan): string {
  return `${libvirtHost.name}-${labels.group}-${number}`;
}

/** Registers one machine: its disks, its cloud-init seed, its domain, and the wait for its boot. */
export function buildMachine(
  libvirtHost: LibvirtHost,
  plan: MachinePlan,
  options: MachineOptions = {},
): LibvirtMachine {
  const { parent, driver, pool, login, proxyCommand } = libvirtHost;
  const { domain: domainName, readyTimeoutSeconds: timeoutSeconds } = plan;
  const { after = [] } = options;
  const generation = libvirtHost.generationOf(plan);
  const protection = libvirtHost.protectionOf(plan);
  // `false` would override a `protect` option on the component.
  const protect = protection.machine || undefined;
  const name = machineResourceName(libvirtHost, plan);
  const volume = (ending: string) => ({
    pool,
    name: libvirtHost.ownerId.apply((ownerId) => `${domainName}-${ownerId}-${ending}`),
  });
  const opts = (...earlier: Dependency[]) => ({
    parent,
    dependsOn: [...libvirtHost.opts.dependsOn, ...earlier],
  });

  const { hostKey, firstBoot } = login.createHostKey(name, plan.name, parent);
  // A disk's serial is its name.
  const devices = devicesOf(plan.dataDisks, (disk) => disk);
  const job = options.cloudConfig ?? devices?.apply(devicesCloudConfig);
  const userData = asOutput({ firstBoot, job, own: plan.userData }).apply(({ firstBoot, job, own }) =>
    renderCloudInit(firstBoot, {
      job,
      userData: own,
      insideCidrs: [libvirtHost.networkPlan.cidr],
    }),
  );

  // Replacing the boot disk is what deletes the domain, so everything else of a rebuild waits for it.
  const boot = { image: libvirtHost.image(plan.image), generation };
  const bootDisk = driver.volume(
    `${name}-boot`,
    {
      ...volume("boot.qcow2"),
      domain: domainName,
      sizeGiB: plan.diskGiB,
      setting: `${plan.setting}.diskGiB`,
      boot,
    },
    { ...opts(...after), protect },
  );
  const network = pick(libvirtHost.networkPlan, ["cidr", "gateway", "nameservers", "domain", "mtu"]);
  const texts = {
    userData,
    metaData: generation.then((generation) => renderMetaData({ ...plan, generation })),
    networkConfig: plan.networkConfig
      ? pulumi.secret(
          mapInput(plan.networkConfig, (text) => ownNetworkConfig(plan, text)) as pulumi.Input<string>,
        )
      : mapInputs(network, (known) => renderNetworkConfig(plan, known)),
  };
  const seed = driver.seed(
    `${name}-seed`,
    { ...volume("seed.iso"), generation, ...texts },
    opts(bootDisk.resource),
  );
  const dataDisks = Object.entries(plan.dataDisks).map(([disk, { sizeGiB }]) => {
    const setting = `${plan.setting}.dataDisks.${disk}.sizeGiB`;
    const args = { ...volume(`data-${disk}.qcow2`), domain: domainName, sizeGiB, setting };
    const ofDisk = { ...opts(), protect: protection.disk(disk) || undefined };
    return [disk, driver.volume(`${name}-data-${disk}`, args, ofDisk)] as const;
  });

  const {
    resource: domain,
    incarnation,
    wasStopped = false,
    consoleLog,
    cutsPower,
  } = driver.domain(
    name,
    {
      ...plan.hardware,
      name: domainName,
      labels: plan.labels,
      // An empty map is left out, so that it changes no domain.
      metadata: mapInput(plan.metadata ?? {}, (all) =>
        Object.keys(all).length > 0 ? all : undefined,
      ) as DomainArgs["metadata"],
      autostart: plan.autostart,
      generation,
      network: libvirtHost.network,
      bootDisk,
      seed,
      dataDisks: Object.fromEntries(dataDisks),
      shutdownSeconds: mapInput(timeoutSeconds, (seconds) => Math.min(seconds, LONGEST_SHUTDOWN_SECONDS)),
    },
    { ...opts(...after), protect },
  );

  const account = { name: plan.name, address: plan.address, user: STACK_USER };
  const host = isOutput(proxyCommand)
    ? asOutput({ ...account, hostKey, proxyCommand })
    : hostKey.apply((hostKey) => ({ ...account, hostKey, proxyCommand }));
  const access = { host, privateKey: login.privateKeys, incarnation, timeoutSeconds };
  if (cutsPower) new DynamicResource<FlushInputs>("Flush", name, access, { parent });
  const booted = new DynamicResource<BootInputs>(
    "LibvirtBoot",
    name,
    { ...access, diskGiB: plan.diskGiB, consoleLog },
    { parent },
  );
  libvirtHost.inventory.keep(booted);
  const attached = [booted, ...dataDisks.map(([, { resource }]) => resource)];
  const mounted =
    devices &&
    keepDevices(
      name,
      { ...access, devices, isReachable: true },
      { parent, machine: domain, after: attached },
    );
  return {
    name: plan.name,
    address: plan.address,
    plan,
    generation,
    resourceName: name,
    access,
    diskId: bootDisk.id,
    diskIds: Object.fromEntries(dataDisks.map(([disk, { id }]) => [disk, id])),
    equipped: mounted ? [booted, mounted] : [booted],
    wasStopped: pulumi.output(wasStopped),
    booted,
    domain,
    bootDisk: bootDisk.resource,
    seed: seed.resource,
    dataDisks: Object.fromEntries(dataDisks.map(([disk, { resource }]) => [disk, resource])),
  };
}

/** Describes the machine to a rollout. `done` is what shows that the machine has been changed. */
export function inRollout(
  libvirtHost: LibvirtHost,
  { plan, resourceName, access: { host, privateKey, timeoutSeconds } }: LibvirtMachine,
  done: pulumi.Resource[],
): RolloutMachine {
  const { parent, dependsOn } = libvirtHost.opts;
  return {
    ...libvirtHost.standingOf(plan),
    name: resourceName,
    parent,
    restarts: (built) => libvirtHost.driver.restarts(built, plan),
    connection: { host, privateKey },
    timeoutSeconds,
    guards: [...dependsOn, ...libvirtHost.driver.guards],
    done,
  };
}
