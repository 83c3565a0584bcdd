// `kube-foundation status`: looks at every part of a cluster at once, and changes nothing.
import { setTimeout as sleep } from "node:timers/promises";
import type { BackendName } from "../../model/backends";
import { Markdown } from "../../review/markdown";
import type { Stack } from "../../review/stack";
import { endRunningPrograms } from "../../runtime/run";
import { credentials, runPreview } from "../preview";
import { pulumiOn } from "../programs";
import { backupProbes } from "./backups";
import { certificateProbes } from "./certificates";
import { haproxyProbes } from "./haproxy";
import { kubernetesProbes } from "./kubernetes";
import { libvirtMachines, libvirtProbes } from "./libvirt";
import { openStackMachines, openStackProbes } from "./openstack";
import { type Findings, type Health, type Item, type Probe, tally, worstOf } from "./part";
import { previewProbes } from "./pending";
import { readState } from "../state";
import { stackitMachines, stackitProbes } from "./stackit";

interface BackendStatus {
  /** Both ignore the resources of other backends. */
  machines(stack: Stack, seconds: number): Promise<Item[]>;
  probes(stack: Stack, seconds: number): Probe[];
}

const BACKENDS: Record<BackendName, BackendStatus> = {
  openstack: { machines: openStackMachines, probes: openStackProbes },
  libvirt: { machines: libvirtMachines, probes: libvirtProbes },
  stackit: { machines: stackitMachines, probes: stackitProbes },
};

export interface Part {
  name: string;
  health: Health;
  summary: string;
  items: (Item & { state: string })[];
}

export interface Status {
  stack: string;
  health: Health;
  parts: Part[];
}

function machinesProbe(stack: Stack, seconds: number): Probe {
  const look = async () => {
    const items = (
      await Promise.all(Object.values(BACKENDS).map((backend) => backend.machines(stack, seconds)))
    ).flat();
    if (items.length === 0) throw new Error("The stack's state has no machine.");
    return tally(items, "running");
  };
  return { name: "Machines", look };
}

/** Ends within `timeoutSeconds`. A part that has not answered by then is unknown. */
export async function status(stack: string, program: string, timeoutSeconds: number): Promise<Status> {
  const deadline = sleep(timeoutSeconds * 1000, undefined, { ref: false });
  const started = Date.now();
  const state = await readState(pulumiOn(stack, program, { timeoutSeconds }));
  // One machine's time is a little shorter, so that what the others have said is not lost with it.
  const seconds = Math.max(1, Math.floor(timeoutSeconds * 0.9 - (Date.now() - started) / 1000));
  const secrets = credentials();
  const previewed = runPreview(stack, program, ["--refresh"]).then((result) => {
    secrets.push(...result.subject.secrets);
    return result;
  });

  const probes = [
    machinesProbe(state, seconds),
    ...kubernetesProbes(state),
    ...Object.values(BACKENDS).flatMap((backend) => backend.probes(state, seconds)),
    ...haproxyProbes(state, seconds),
    ...certificateProbes(state, seconds),
    ...backupProbes(state, seconds),
    ...previewProbes(previewed, seconds),
  ];
  const unknown = (why: string): Findings => ({
    summary: "",
    items: [{ name: "", health: "unknown", state: why }],
  });
  const late = deadline.then(() => unknown(`No answer within ${timeoutSeconds} s.`));
  const found = await Promise.all(
    probes.map(async ({ name, look }) => ({
      name,
      ...(await Promise.race([look().catch(({ message }: Error) => unknown(message)), late])),
    })),
  );
  endRunningPrograms();

  const markdown = new Markdown(secrets);
  const parts = found.map(({ name, summary, items }) => ({
    name,
    health: worstOf(items.map(({ health }) => health)),
    summary: markdown.plain(summary),
    items: items.map((each) => ({
      ...each,
      name: markdown.plain(each.name),
      state: markdown.plain(each.state),
    })),
  }));
  return { stack, health: worstOf(parts.map(({ health }) => health)), parts };
}
