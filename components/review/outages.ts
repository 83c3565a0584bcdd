// The routes and balanced ports that go away, or lose all their servers at once.
import { groupBy } from "../model/group-by";
import { type Cost, type Finding, finding } from "./finding";
import type { MachineChange } from "./machines";
import type { Change, Preview } from "./preview";
import { listed, type PhrasePart, say } from "./words";
import type { PortSummary } from "../handoff/summary-inputs";
import type { Resource } from "./stack";

/** Whether there is a moment at which none of a service's machines serves, though one does now. */
function allGoDown(machines: MachineChange[]): boolean {
  const serving = machines.filter(({ fate, isDown }) => fate !== "added" && !isDown);
  const returning = serving.filter(({ fate }) => fate === "restarted" || fate === "rebuilt");
  const leaving = serving.filter(({ fate }) => fate === "deleted");
  // Pulumi deletes last, so new machines exist before the old ones go.
  const isSucceeded = machines.some(({ fate }) => fate === "added");
  const takeTurns = returning.every(
    ({ awaited, turn }) => returning.length > (turn?.atOnce ?? (awaited ? 1 : Infinity)),
  );
  const lost = returning.length + (isSucceeded ? 0 : leaving.length);
  return serving.length > 0 && lost === serving.length && (returning.length === 0 || !takeTurns);
}

export function* outageFindings({ after }: Preview, machines: MachineChange[]): Iterable<Finding> {
  const byGroup = groupBy(machines, ({ place }) => `${place?.cluster} ${place?.group}`);
  const services = after
    .components()
    .flatMap(({ summary: { cluster, routes = {}, ports = [] } }) => [
      ...Object.entries(routes).flatMap(([name, { group }]) =>
        group ? [{ cluster, groups: [group], name: name as PhrasePart }] : [],
      ),
      ...ports.map(({ port, groups }) => ({ cluster, groups, name: say`port ${port}` })),
    ]);
  for (const some of groupBy(services, ({ cluster, groups }) => `${cluster} ${groups}`).values()) {
    const [{ cluster, groups }] = some as [(typeof some)[number]];
    if (!allGoDown(groups.flatMap((group) => byGroup.get(`${cluster} ${group}`) ?? []))) continue;
    const names = listed(some.map(({ name }) => name));
    yield finding(
      "disruptive",
      say`**All of ${listed(groups)} is down at once,** so nothing serves ${names}.`,
    );
  }
}

const WITH_PORTS = ["LibvirtCluster", "StackitCluster", "KubeApiLoadBalancer"];

/** Only with Octavia is a balanced port a resource of its own. Elsewhere its removal shows in a component's inputs alone. */
export function closedPorts({ action, resource, old }: Change): Cost[] {
  if (!WITH_PORTS.includes(resource.kind) || action !== "update" || !old) return [];
  const portsOf = ({ inputs }: Resource) => ((inputs.ports ?? []) as PortSummary[]).map(({ port }) => port);
  return portsOf(old)
    .filter((port) => !portsOf(resource).includes(port))
    .map((port) => ({
      level: "disruptive",
      phrase: say`**Deleted:** the balanced port`,
      name: `${resource.name}-${port}`,
    }));
}
