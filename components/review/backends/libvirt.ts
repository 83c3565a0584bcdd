import type { PortSummary } from "../../handoff/summary-inputs";
import { type Drawing, haproxyKey } from "../drawing";
import type { Cost } from "../finding";
import type { Change } from "../preview";
import type { Component, Resource } from "../stack";
import { listed, ours, say } from "../words";
import type { BackendReview } from "./backend-review";
import { grantsOf } from "./libvirt-grants";

export const libvirt: BackendReview = { grantsOf, otherCosts: closedPorts, drawFront };

/** On libvirt a balanced port is no resource of its own, so its removal shows only in the cluster's summary inputs. */
function closedPorts({ action, resource, old }: Change): Cost[] {
  if (resource.kind !== "LibvirtCluster" || action !== "update" || !old) return [];
  const portsOf = ({ inputs }: Resource) => ((inputs.ports ?? []) as PortSummary[]).map(({ port }) => port);
  return portsOf(old)
    .filter((port) => !portsOf(resource).includes(port))
    .map((port) => ({
      level: "disruptive",
      phrase: say`**Deleted:** the balanced port`,
      name: `${resource.name}-${port}`,
    }));
}

function drawFront(drawing: Drawing, component: Component): string | undefined {
  const { ports = [], virtualAddress } = component.summary;
  if (!virtualAddress) return undefined;
  const kind = ours(virtualAddress.behindNat ? "behind NAT" : "virtual address");
  const address = drawing.box(component.urn, say`${virtualAddress.address}<br>${kind}`, { round: true });
  const numbers = ports.map(({ port }) => port);
  drawing.arrow(address, haproxyKey(component), listed(numbers, 5));
  return haproxyKey(component);
}
