// What a snapshot's file says about itself.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";

export interface SnapshotOrigin {
  clusterId: string;
  /** The version of Kubernetes. */
  version: string;
}

/** Each control plane writes this into etcd before it takes a snapshot, where it can be found without reading etcd's format. */
export const originMark = ({ clusterId, version }: SnapshotOrigin) =>
  `kube-foundation cluster ${clusterId} at ${version};`;

const ORIGIN_MARK = /kube-foundation cluster ([0-9a-f]{16}) at (1\.\d{1,3}\.\d{1,3});/g;
const LONGEST_MARK = 64;
const CHECKSUM_BYTES = 32;

/**
 * Gives the version of Kubernetes that the snapshot is of, or nothing if it is not this cluster's. Throws unless the file ends in the SHA-256 sum of
 * the rest, as etcd's snapshots do.
 */
export async function readSnapshot(path: string, clusterId: string): Promise<string | undefined> {
  const length = (await stat(path)).size - CHECKSUM_BYTES;
  const damaged = new Error(`${path} is no snapshot of etcd, or is damaged: its checksum is wrong.`);
  if (length <= 0) throw damaged;

  const hash = createHash("sha256");
  const versions = new Set<string>();
  let text = "";
  for await (const chunk of createReadStream(path, { end: length - 1 }) as AsyncIterable<Buffer>) {
    hash.update(chunk);
    text = text.slice(-LONGEST_MARK) + chunk.toString("latin1");
    // Anybody can put such a text into a ConfigMap, but only the stack and root on a node know the cluster's id.
    for (const [, id, version = ""] of text.matchAll(ORIGIN_MARK))
      if (id === clusterId) versions.add(version);
  }
  if (!hash.digest().equals(await buffer(createReadStream(path, { start: length })))) throw damaged;
  // The marks from before an upgrade can linger in the file.
  return [...versions].sort((one, other) => one.localeCompare(other, "en", { numeric: true })).at(-1);
}
