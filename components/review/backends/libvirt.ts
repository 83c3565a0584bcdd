import { type Drawing, haproxyKey } from "../drawing";
import type { Component, Resource, Stack } from "../stack";
import { counted, listed, ours, type Phrase, say } from "../words";
import type { BackendReview } from "./backend-review";
import { grantsOf } from "./libvirt-grants";

export const libvirt: BackendReview = { grantsOf, sizeOf, hasOldImage, drawFront };

function sizeOf({ inputs }: Resource): Phrase | undefined {
  const [cpus, memoryMiB] = [Number(inputs.cpus ?? inputs.vcpu), Number(inputs.memoryMiB ?? inputs.memory)];
  return cpus && memoryMiB ? say`${counted(cpus, "processor")} and ${memoryMiB} MiB` : undefined;
}

/** A boot disk's inputs have today's image, and its outputs the one that it was made from. */
function hasOldImage(domain: Resource, stack: Stack): boolean | undefined {
  const disk = stack.sibling(domain, `${domain.name}-boot`, "LibvirtDisk");
  const [wanted, built] = [disk?.inputs.base, disk?.outputs.base].map(
    (base) => (base as { path?: string })?.path ?? base,
  );
  // An image that is not known yet is one that this run fetches.
  return built === undefined ? undefined : wanted !== built;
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
