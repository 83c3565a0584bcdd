// The cluster after the change, by groups, from its public addresses to its nodes.
import { backendReviews } from "./backends";
import { Drawing, groupKey, haproxyKey } from "./drawing";
import { groupBy } from "../model/group-by";
import type { Job } from "../model/nodes";
import { type MachineFate, type MachineChange, withFate } from "./machines";
import type { Markdown } from "./markdown";
import type { Component, Stack } from "./stack";
import { counted, listed, ours, say } from "./words";

const NOUNS: Record<Job, string> = {
  "control-plane": "control plane",
  worker: "worker",
  infra: "infra node",
  bootstrap: "bootstrap node",
  balancer: "HAProxy machine",
  bastion: "bastion",
};

/** A group takes the colour of the first entry that applies to any of its machines. */
const HIGHLIGHTS: { fate: MachineFate; done: string; style: string }[] = [
  { fate: "deleted", done: "deleted", style: "lost" },
  { fate: "rebuilt", done: "replaced", style: "lost" },
  { fate: "remade", done: "missing", style: "lost" },
  { fate: "restarted", done: "restarted", style: "restarted" },
  { fate: "added", done: "added", style: "added" },
];

const STYLES = [
  "classDef lost fill:#ffd7d5,stroke:#cf222e,color:#000",
  "classDef restarted fill:#fff1b8,stroke:#9a6700,color:#000",
  "classDef added fill:#d2f4d9,stroke:#1a7f37,color:#000",
];

/**
 * A picture with more groups is unreadable. Groups other than workers are drawn first, and then the workers that
 * change.
 */
const MOST_GROUPS = 24;

/** Mermaid's text, or nothing for a stack without our machines. */
export function pictureOf(stack: Stack, machines: MachineChange[], markdown: Markdown): string | undefined {
  const drawing = new Drawing(markdown);
  const placed = machines.filter(({ place }) => place);
  if (placed.length === 0) return undefined;

  drawGroups(drawing, placed);
  for (const component of stack.components()) {
    const { cluster, routes = {} } = component.summary;
    drawPorts(drawing, component, stack);
    for (const [group, some] of groupBy(Object.values(routes), ({ group = "" }) => group)) {
      const servers = group ? groupKey(cluster, group) : drawing.box("others", say`other servers`);
      drawing.arrow(haproxyKey(component), servers, counted(some.length, "route"));
    }
  }
  return ["flowchart LR", ...[...drawing.lines, ...STYLES].map((line) => `  ${line}`)].join("\n");
}

function drawGroups(drawing: Drawing, machines: MachineChange[]): void {
  const groups = [...groupBy(machines, ({ place }) => groupKey(place?.cluster ?? "", place?.group ?? ""))];
  const rank = (members: MachineChange[]) =>
    members[0]?.place?.job !== "worker" ? 0 : members.some(({ fate }) => fate !== "kept") ? 1 : 2;
  groups.sort(([, one], [, other]) => rank(one) - rank(other));

  for (const [key, members] of groups.slice(0, MOST_GROUPS)) {
    const { cluster, group, job } = members[0]?.place as NonNullable<MachineChange["place"]>;
    const highlights = HIGHLIGHTS.map((highlight) => ({
      ...highlight,
      count: withFate(members, highlight.fate).length,
    })).filter(({ count }) => count > 0);
    const size = counted(members.length - withFate(members, "deleted", "released").length, NOUNS[job]);
    const news = listed(highlights.map(({ count, done }) => say`${count} ${ours(done)}`));
    const label = say`<b>${`${cluster}-${group}`}</b><br>${size}${highlights.length > 0 ? say`<br>${news}` : say``}`;
    drawing.box(key, label, { style: highlights[0]?.style });
  }
  const rest = groups.slice(MOST_GROUPS);
  const inRest = rest.flatMap(([, members]) => members).filter(({ fate }) => fate !== "deleted").length;
  if (rest.length > 0) {
    drawing.box("rest", say`${counted(rest.length, "more group")}<br>${counted(inRest, "machine")}`);
  }
}

function drawPorts(drawing: Drawing, component: Component, stack: Stack): void {
  const { cluster, ports = [] } = component.summary;
  if (ports.length === 0) return;
  const front = backendReviews.map((backend) => backend.drawFront(drawing, component, stack)).find(Boolean);
  const served = ports.flatMap(({ port, groups }) => groups.map((group) => ({ port, group })));
  for (const [group, some] of groupBy(served, ({ group }) => group)) {
    const label = listed([...new Set(some.map(({ port }) => port))], 5);
    const target = groupKey(cluster, group);
    // On libvirt the ingress's ports end at the very machines that hold the address.
    if (front && front !== target) drawing.arrow(front, target, label);
  }
}
