// What an interrupted run has left in the cloud without the state knowing of it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Preview } from "../review/digest";
import { type Resource, titleOf } from "../review/stack";
import { type Kind, kindOf, KINDS, type Row } from "./kinds";

/** Runs the `openstack` client on the cloud of a resource's provider, and gives its JSON. */
export type Ask = (resource: Resource, ...words: unknown[]) => Promise<unknown>;

export interface Stray {
  resource: Resource;
  /** For a reader, who has to agree. */
  finding: string;
  /** The client's arguments that delete it. Absent if it is older than the stack, and so someone else's. */
  removal?: unknown[];
}

const BUSY = /^(BUILD|PENDING|creating|downloading|reserved|attaching)/;
const LONGEST_WAIT_MS = 15 * 60_000;

const idOf = (row: Row) => `${row.ID ?? row.id}`;
const hasName = (row: Row, { name }: Row) => (row.Name ?? row.name) === name;
const hasFailed = (row: Row) => (row.Status ?? row.provisioning_status) === "ERROR";

/** Most services leave the zone out of their times, which are in UTC. */
function madeAt({ created_at, created }: Row): number | undefined {
  const text = created_at ?? created;
  return typeof text === "string" ? Date.parse(text.replace(/Z?$/, "Z")) : undefined;
}

export class StrayFinder {
  private readonly lists = new Map<string, Promise<unknown>>();

  constructor(private readonly ask: Ask) {}

  /** In an order in which they can be deleted. */
  async find({ before, changes }: Preview): Promise<Stray[]> {
    const since = Math.min(...before.resources.map(({ created = "" }) => Date.parse(created) || Infinity));
    const held = new Set(before.resources.map(({ id }) => id));
    const wanted = changes.filter(({ action }) => action === "create").map(({ resource }) => resource);

    const strays: Stray[] = [];
    for (const resource of wanted) strays.push(...(await this.unrecorded(resource, held, since)));
    for (const resource of before.resources) strays.push(...(await this.stillborn(resource)));
    const order = Object.keys(KINDS);
    return strays.sort((one, other) => order.indexOf(one.resource.kind) - order.indexOf(other.resource.kind));
  }

  private async unrecorded(resource: Resource, held: Set<unknown>, since: number): Promise<Stray[]> {
    const kind = kindOf(resource);
    if (!kind) return [];
    const { matches = hasName } = kind;
    // An attachment is found by its volume, which the state does hold.
    const isFree = (row: Row) => resource.kind === "compute.VolumeAttach" || !held.has(idOf(row));
    const rows = (await this.list(resource, kind)).filter(
      (row) => matches(row, resource.inputs) && isFree(row),
    );

    const strays: Stray[] = [];
    for (const id of rows.map(idOf)) {
      const time = madeAt(await this.settled(resource, kind, id));
      const what = `${kind.noun} ${titleOf(resource)} (${id})`;
      const made = time ? `, made ${new Date(time).toISOString()},` : "";
      strays.push(
        time && time < since
          ? { resource, finding: `${what}${made} is older than the stack, and is left alone` }
          : {
              resource,
              finding: `${what}${made} is not in the state`,
              removal: removalOf(resource, kind, id),
            },
      );
    }
    return strays;
  }

  private async stillborn(resource: Resource): Promise<Stray[]> {
    const { id = "" } = resource;
    const kind = kindOf(resource);
    if (!kind?.stillborn) return [];
    const failed = (await this.list(resource, kind)).some((row) => idOf(row) === id && hasFailed(row));
    if (!failed || !kind.stillborn(await this.settled(resource, kind, id))) return [];
    const finding = `${kind.noun} ${titleOf(resource)} (${id}) failed as it was built, and has never run`;
    return [{ resource, finding, removal: removalOf(resource, kind, id) }];
  }

  private list(resource: Resource, { noun, listed }: Kind): Promise<Row[]> {
    const words = [...noun.split(" "), "list", ...(listed?.(resource.inputs) ?? [])];
    const key = `${resource.provider} ${words.join(" ")}`;
    if (!this.lists.has(key)) this.lists.set(key, this.ask(resource, ...words));
    return this.lists.get(key) as Promise<Row[]>;
  }

  /** The cloud goes on building after Pulumi has died, and refuses to delete until it is done. */
  private async settled(resource: Resource, { noun, shown }: Kind, id: string): Promise<Row> {
    const deadline = Date.now() + LONGEST_WAIT_MS;
    for (;;) {
      const words = [...noun.split(" "), "show", ...(shown?.(id, resource.inputs) ?? [id])];
      const details = (await this.ask(resource, ...words)) as Row;
      const isBusy = BUSY.test(`${details.provisioning_status ?? details.status}`);
      if (!isBusy || Date.now() > deadline) return details;
      await sleep(3000);
    }
  }
}

function removalOf({ inputs }: Resource, { noun, shown, removal }: Kind, id: string): unknown[] {
  return removal?.(id, inputs) ?? [...noun.split(" "), "delete", ...(shown?.(id, inputs) ?? [id])];
}
