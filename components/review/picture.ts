// The cluster after the change, by groups, from its public addresses to its nodes.
import type { Job } from "../model/nodes";
import { type MachineFate, type MachineChange, withFate } from "./machines";
import type { Markdown } from "./markdown";
import { type Component, groupBy, type Resource, type Stack, textOf, titleOf } from "./stack";
import { counted, listed, ours, type PhrasePart, type Phrase, say } from "./words";

const NOUNS: Record<Job, string> = {
  "control-plane": "control plane",
  worker: "worker",
  infra: "infra node",
  bootstrap: "bootstrap node",
  balancer: "HAProxy machine",
  bastion: "bastion",
};

/** A group takes the colour of the first of these that happens to any of its machines. */
const HIGHLIGHTS: { fate: MachineFate; done: string; style: string }[] = [
  { fate: "deleted", done: "deleted", style: "lost" },
  { fate: "rebuilt", done: "replaced", style: "lost" },
  { fate: "restarted", done: "restarted", style: "restarted" },
  { fate: "added", done: "added", style: "added" },
];

const STYLES = [
  "classDef lost fill:#ffd7d5,stroke:#cf222e,color:#000",
  "classDef restarted fill:#fff1b8,stroke:#9a6700,color:#000",
  "classDef added fill:#d2f4d9,stroke:#1a7f37,color:#000",
];

/** Beyond this a picture is no help. The groups that change, and then those that serve, come first. */
const MOST_GROUPS = 24;

const groupKey = (cluster: string, group: string) => `group ${cluster} ${group}`;

/** Mermaid's text, or nothing for a stack without our machines. */
export function pictureOf(stack: Stack, machines: MachineChange[], markdown: Markdown): string | undefined {
  const drawing = new Drawing(markdown);
  const placed = machines.filter(({ place }) => place);
  if (placed.length === 0) return undefined;

  drawGroups(drawing, placed);
  for (const component of stack.components()) {
    const { cluster, groups = {}, routes = {} } = component.summary;
    drawPorts(drawing, component, stack);
    const haproxy = groupKey(cluster, Object.keys(groups).find((name) => groups[name] === "balancer") ?? "");
    for (const [group, some] of groupBy(Object.values(routes), ({ group = "" }) => group)) {
      const servers = group ? groupKey(cluster, group) : drawing.box("others", say`other servers`);
      drawing.arrow(haproxy, servers, counted(some.length, "route"));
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
  const front = ports.length > 0 ? drawFront(drawing, component, stack) : undefined;
  const served = ports.flatMap(({ port, groups }) => groups.map((group) => ({ port, group })));
  for (const [group, some] of groupBy(served, ({ group }) => group)) {
    const label = listed(
      some.map(({ port }) => port),
      5,
    );
    const target = groupKey(cluster, group);
    // On libvirt the ingress's ports end at the very machines that hold the address.
    if (front && front !== target) drawing.arrow(front, target, label);
  }
}

/** Draws what clients meet before a component's groups, and gives the last box of it. */
function drawFront(drawing: Drawing, component: Component, stack: Stack): string | undefined {
  const { cluster, groups = {}, ports = [], virtualAddress } = component.summary;
  const round = { round: true };
  if (virtualAddress) {
    const haproxy = groupKey(cluster, Object.keys(groups).find((name) => groups[name] === "balancer") ?? "");
    const kind = ours(virtualAddress.behindNat ? "behind NAT" : "virtual address");
    const address = drawing.box(component.urn, say`${virtualAddress.address}<br>${kind}`, round);
    drawing.arrow(
      address,
      haproxy,
      listed(
        ports.map(({ port }) => port),
        5,
      ),
    );
    return haproxy;
  }

  const child = (kind: string) => stack.all(kind).find(({ parent }) => parent === component.urn);
  const [link, listener] = [child("networking.FloatingIpAssociate"), child("loadbalancer.Listener")];
  const address = link && drawing.box(link.urn, say`${addressOf(link.inputs.floatingIp)}<br>public`, round);
  const balancer = listener && stack.referent(listener, "loadbalancerId", "loadbalancer.LoadBalancer");
  if (!balancer) return address;
  drawing.box(balancer.urn, balancerLabel(balancer));
  if (address) drawing.arrow(address, balancer.urn);
  return balancer.urn;
}

const addressOf = (value: unknown): PhrasePart => textOf(value) ?? say`new address`;

const balancerLabel = (balancer: Resource) =>
  say`<b>${titleOf(balancer)}</b><br>balancer<br>${addressOf(balancer.outputs.vipAddress)}`;

/** Boxes by any key. Their ids in Mermaid's text are numbers, so that no name can be taken for a keyword. */
class Drawing {
  readonly lines: string[] = [];
  private readonly ids = new Map<string, string>();

  constructor(private readonly markdown: Markdown) {}

  box(key: string, label: Phrase, { round = false, style = "" } = {}): string {
    if (this.ids.has(key)) return key;
    const id = `n${this.ids.size}`;
    const box = `["${this.markdown.label(label)}"]`;
    this.ids.set(key, id);
    this.lines.push(id + (round ? `(${box})` : box) + (style && `:::${style}`));
    return key;
  }

  /** Left out unless both boxes are drawn. */
  arrow(from: string, to: string, label?: Phrase): void {
    const [start, end] = [this.ids.get(from), this.ids.get(to)];
    if (start && end)
      this.lines.push(`${start} -->${label ? `|"${this.markdown.label(label)}"|` : ""} ${end}`);
  }
}
