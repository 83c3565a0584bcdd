import { hostAddress } from "../../model/cidr";
import type { LibvirtSettings } from "../plan/cluster";
import { isNameable } from "../../settings/libvirt";
import type { Path, Problem } from "../../validation/problems";
import { ifKnown } from "../../validation/inputs";

/** What the `provider` driver can't do, and would otherwise leave undone in silence. */
export function* providerDriverProblems({
  image,
  network,
  nodeGroups,
  libvirt,
}: LibvirtSettings): Iterable<Problem> {
  const restsOn = [["libvirt", "driver"]];
  if (libvirt.driver !== "provider") {
    const fix = "the virsh driver finds out by itself whether the host has KVM; remove this";
    if (ifKnown(libvirt.emulate)) yield { path: ["libvirt", "emulate"], fix, restsOn };
    return;
  }
  const cannot = (path: Path, what: string) => ({
    path,
    fix: `the provider driver can't ${what}; remove this, or use the virsh driver`,
    restsOn,
  });

  if (libvirt.mode !== "nat") yield cannot(["libvirt", "mode"], "enforce allowedCidrs outside NAT");
  if (libvirt.network) yield cannot(["libvirt", "network"], "add names to a network that it did not make");
  if (network.mtu) yield cannot(["network", "mtu"], "set a network's MTU");
  if (libvirt.gateway && libvirt.gateway !== hostAddress(network.cidr, 1)) {
    yield cannot(["libvirt", "gateway"], "give the host another address than the range's first");
  }
  for (const [name, { metadata }] of Object.entries(nodeGroups)) {
    const isGiven = Object.keys(ifKnown(metadata) ?? { unknown: "" }).length > 0;
    if (isGiven)
      yield cannot(["nodeGroups", name, "metadata"], "change a domain's metadata without a restart");
  }
  const imageOwners = [
    { path: ["libvirt"], ...libvirt },
    { path: ["libvirt", "balancer"], ...libvirt.balancer },
    ...Object.entries(nodeGroups).map(([name, group]) => ({ path: ["nodeGroups", name], ...group })),
  ];
  for (const { path, imageChecksum } of imageOwners) {
    if (imageChecksum) yield cannot([...path, "imageChecksum"], "check an image");
  }
  for (const { path, ...owner } of [{ path: [], image }, ...imageOwners]) {
    if (!("image" in owner) || owner.image === undefined || isNameable(owner.image)) continue;
    const fix = "the provider driver can't keep an image's URL secret; download the image and give its path";
    yield { path: [...path, "image"], shownAs: "a secret", fix, restsOn };
  }
}
