// Brings a snapshot from a control plane to the computer that runs the command.
import { rename, rm, writeFile } from "node:fs/promises";
import { shellWord } from "../../model/shell";
import type { SshHost } from "../../model/ssh";
import { runOverSsh } from "../../runtime/ssh";
import { runAsRoot } from "../access/shell";
import { TAKE_LOCK } from "../scripts/node-scripts";
import { requireMember } from "../scripts/script";
import type { TimersInputs } from "../steps/timers-provider";
import { LIST_SNAPSHOTS, saveSnapshot, timeOf } from "./scripts";
import { readSnapshot } from "./snapshot-file";

export interface StoredSnapshot {
  host: SshHost;
  path: string;
  taken: Date;
}

/** The snapshots that one control plane keeps, the oldest first. */
export async function snapshotsOn(
  cluster: TimersInputs,
  host: SshHost,
  seconds: number,
): Promise<StoredSnapshot[]> {
  const outcome = await runAsRoot({ ...cluster, host }, [LIST_SNAPSHOTS], seconds);
  if (!outcome.ok) throw new Error(outcome.reason);
  return (outcome.printed.match(/.+/g) ?? []).map((path) => ({ host, path, taken: timeOf(path) }));
}

/** `failures` say why no control plane could take a new snapshot. The newest one that any of them keeps is given then. */
async function newestSnapshot(
  cluster: TimersInputs,
): Promise<{ snapshot?: StoredSnapshot; failures: string[] }> {
  const { clusterId, controlPlanes, timeoutSeconds, backups } = cluster;
  // With 0 the timer is off, and the snapshots that exist stay.
  const script = [requireMember(clusterId), TAKE_LOCK, saveSnapshot(cluster, backups.keep)];
  const failures = [];
  for (const host of controlPlanes) {
    const outcome = await runAsRoot({ ...cluster, host }, script, timeoutSeconds);
    if (outcome.ok)
      return { snapshot: { host, path: outcome.printed, taken: timeOf(outcome.printed) }, failures: [] };
    failures.push(`${host.name}: ${outcome.reason}`);
  }
  const lists = controlPlanes.map((host) => snapshotsOn(cluster, host, timeoutSeconds).catch(() => []));
  const stored = (await Promise.all(lists)).flat().sort((one, other) => +one.taken - +other.taken);
  return { snapshot: stored.at(-1), failures };
}

/** Writes a snapshot to `file`, which only its owner can read, and which appears only once its checksum is right. */
export async function fetchSnapshot(cluster: TimersInputs, file: string) {
  const { snapshot, failures } = await newestSnapshot(cluster);
  if (!snapshot)
    throw new Error(["No control plane can take a snapshot, or has kept one.", ...failures].join("\n"));
  const { host, path } = snapshot;
  const part = `${file}.${process.pid}.part`;
  await writeFile(part, "", { mode: 0o600, flag: "wx" });
  try {
    const options = { outputFile: part, timeoutSeconds: 0 };
    const { status, stderr } = await runOverSsh({ ...cluster, host }, `sudo cat ${shellWord(path)}`, options);
    if (status !== 0) throw new Error(`The snapshot could not be copied from ${host.name}: ${stderr.trim()}`);
    await readSnapshot(part, cluster.clusterId);
    await rename(part, file);
  } finally {
    await rm(part, { force: true });
  }
  return { ...snapshot, failures };
}
