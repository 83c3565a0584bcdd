// Finds orphans: resources that an interrupted run made in the cloud, but did not record in the state.
import { poll } from "../../runtime/poll";
import type { Preview } from "../../review/preview";
import { type Resource, titleOf } from "../../review/stack";
import { type OpenStackKind, kindOf, KINDS, type Row } from "./kinds";

/** Runs the `openstack` client on the cloud of a resource's provider, and gives its JSON. */
export type Ask = (resource: Resource, ...words: unknown[]) => Promise<unknown>;

export interface Orphan {
  resource: Resource;
  /** What was found, for the person who reads the script before running it. */
  finding: string;
  /** The client's arguments that delete or mend the resource. Absent if the script must leave it alone. */
  remedy?: unknown[];
}

type Listing = Pick<OpenStackKind, "noun" | "listed" | "parents">;

const BUSY = /^(BUILD|PENDING|creating|downloading|reserved|attaching|RESIZE)/;
const LONGEST_WAIT_SECONDS = 900;

const idOf = (row: Row) => `${row.ID ?? row.id}`;
const hasName = (row: Row, { name }: Row) => (row.Name ?? row.name) === name;
const statusOf = (row: Row) => `${row.provisioning_status ?? row.Status ?? row.status}`;

/** Most OpenStack services give their times in UTC without saying so. */
function madeAt({ created_at, created }: Row): number | undefined {
  const text = created_at ?? created;
  return typeof text === "string" ? Date.parse(text.replace(/Z?$/, "Z")) : undefined;
}

/**
 * Whatever was made before this time is no orphan: it is older than the stack, or than the end of its last successful
 * `up`.
 */
export function earliestOrphanTime({ before }: Preview, lastSuccess: number): number {
  const firstCreated = before.resources.reduce(
    (first, { created = "" }) => Math.min(first, Date.parse(created) || Infinity),
    Infinity,
  );
  return Math.max(firstCreated, lastSuccess);
}

export class OrphanFinder {
  private readonly lists = new Map<string, Promise<Row[]>>();

  constructor(private readonly ask: Ask) {}

  /** The orphans, in an order in which they can be deleted. `lastSuccess` is when the last successful `up` ended. */
  async find(preview: Preview, lastSuccess = 0): Promise<Orphan[]> {
    const { before, changes } = preview;
    const since = earliestOrphanTime(preview, lastSuccess);
    const held = new Set(before.resources.map(({ id }) => id));
    const wanted = changes.filter(({ action }) => action === "create").map(({ resource }) => resource);

    const orphans: Orphan[] = [];
    for (const resource of wanted) orphans.push(...(await this.unrecorded(resource, held, since)));
    for (const resource of before.resources) orphans.push(...(await this.broken(resource)));
    const order = Object.keys(KINDS);
    return orphans.sort(
      (one, other) => order.indexOf(one.resource.kind) - order.indexOf(other.resource.kind),
    );
  }

  private async unrecorded(resource: Resource, held: Set<unknown>, since: number): Promise<Orphan[]> {
    const kind = kindOf(resource);
    if (!kind) return [];
    const { matches = hasName } = kind;
    // An attachment is listed as its volume or port, whose id the state holds even when it lacks the attachment.
    const isFree = (row: Row) => resource.kind.endsWith("Attach") || !held.has(idOf(row));
    const rows = (await this.list(resource, kind)).filter(
      (row) => matches(row, resource.inputs) && isFree(row),
    );

    const orphans: Orphan[] = [];
    for (const id of rows.map(idOf)) {
      const details = await this.settled(resource, kind, id);
      if (!details) continue;
      const time = madeAt(details);
      const what = `${kind.noun} ${titleOf(resource)} (${id})`;
      const made = time ? `, made ${new Date(time).toISOString()},` : "";
      orphans.push(
        time && time < since
          ? { resource, finding: `${what}${made} is older than the runs that failed, and is left alone` }
          : {
              resource,
              finding: `${what}${made} is not in the state`,
              remedy: removalOf(resource, kind, id),
            },
      );
    }
    return orphans;
  }

  private async broken(resource: Resource): Promise<Orphan[]> {
    const { id = "" } = resource;
    const kind = kindOf(resource);
    if (!kind?.faults) return [];
    const row = (await this.list(resource, kind)).find((each) => idOf(each) === id);
    const isSuspect = row && (statusOf(row) in kind.faults || BUSY.test(statusOf(row)));
    const details = isSuspect && (await this.settled(resource, kind, id));
    if (!details) return [];

    const what = `${kind.noun} ${titleOf(resource)} (${id})`;
    if (kind.failedAtCreation?.(details)) {
      const finding = `${what} failed as it was built, and has never run`;
      return [{ resource, finding, remedy: removalOf(resource, kind, id) }];
    }
    const found = kind.faults[statusOf(details)]?.(id);
    return found ? [{ resource, finding: `${what} ${found.fault}`, remedy: found.remedy }] : [];
  }

  /** Lists a kind of resource once, however many resources need the same list. */
  private list(resource: Resource, kind: OpenStackKind): Promise<Row[]> {
    const key = [resource.provider, kind.noun, ...(kind.listed?.(resource.inputs) ?? [])].join(" ");
    const rows = this.lists.get(key) ?? this.listAfresh(resource, kind);
    this.lists.set(key, rows);
    return rows;
  }

  /** After a killed `destroy` the state can name a parent that is gone, and which therefore holds nothing. */
  private async listAfresh(resource: Resource, { noun, listed, parents = {} }: Listing): Promise<Row[]> {
    const { inputs } = resource;
    try {
      return (await this.ask(resource, ...noun.split(" "), "list", ...(listed?.(inputs) ?? []))) as Row[];
    } catch (error) {
      for (const [input, parent] of Object.entries(parents)) {
        if (await this.isGone(resource, { noun: parent }, inputs[input])) return [];
      }
      throw error;
    }
  }

  private async isGone(resource: Resource, listing: Listing, id: unknown): Promise<boolean> {
    return !(await this.listAfresh(resource, listing)).some((row) => idOf(row) === id);
  }

  /**
   * Waits until the cloud has finished its work on a resource, which goes on after Pulumi has died and blocks a
   * deletion. Returns the resource's details, or nothing if that work deleted it.
   */
  private async settled(resource: Resource, kind: OpenStackKind, id: string): Promise<Row | undefined> {
    const words = [...kind.noun.split(" "), "show", ...(kind.shown?.(id, resource.inputs) ?? [id])];
    try {
      return await poll(() => this.ask(resource, ...words) as Promise<Row>, {
        until: (details) => !BUSY.test(statusOf(details)),
        timeoutSeconds: LONGEST_WAIT_SECONDS,
        intervalSeconds: 3,
      });
    } catch (error) {
      if (await this.isGone(resource, kind, id)) return undefined;
      throw error;
    }
  }
}

function removalOf({ inputs }: Resource, { noun, shown, removal }: OpenStackKind, id: string): unknown[] {
  return removal?.(id, inputs) ?? [...noun.split(" "), "delete", ...(shown?.(id, inputs) ?? [id])];
}
