// Settings that promise access which a cluster on libvirt can't give.
import { contains, hostAddress, prefixLength } from "../../model/cidr";
import type { LibvirtSettings } from "../plan/cluster";
import { cnis } from "../../model/cni";
import { isRange } from "../../model/traffic";
import type { Path, Problem } from "../../validation/problems";

const restsOn = [["libvirt", "mode"]];

/** Paths start at the top of the settings. */
export function accessProblems(settings: LibvirtSettings): Iterable<Problem> {
  return settings.libvirt.mode === "nat" ? natProblems(settings) : podNetworkProblems(settings);
}

/**
 * Refuses ranges that can't reach a NAT network. The ingress's allow-lists are exempt, as they only restrict access.
 */
function* natProblems(settings: LibvirtSettings): Iterable<Problem> {
  const { allowedCidrs, sshAllowedCidrs, api, network, nodeGroups, ingress, libvirt } = settings;
  const lists: [Path, string[]?][] = [
    [["allowedCidrs"], allowedCidrs],
    [["sshAllowedCidrs"], sshAllowedCidrs],
    [["ingress", "metricsAllowedCidrs"], ingress?.metricsAllowedCidrs],
    ...Object.entries(nodeGroups).flatMap(([name, { rules }]) =>
      rules.map(({ from }, i): [Path, string[]?] => [
        ["nodeGroups", name, "rules", i, "from"],
        from?.filter(isRange),
      ]),
    ),
    ...api.ports.map((port, i): [Path, string[]?] => [
      ["api", "ports", i, "allowedCidrs"],
      port.allowedCidrs,
    ]),
    [["network", "nodePorts"], network.nodePorts],
    [["network", "icmp"], network.icmp],
    ...network.rules.map(({ from }, i): [Path, string[]?] => [["network", "rules", i, "from"], from]),
  ];
  const isInside = (cidr: string) =>
    prefixLength(cidr) >= prefixLength(network.cidr) && contains(network.cidr, hostAddress(cidr, 0));
  const driver =
    libvirt.driver === "provider" ? " and the virsh driver, as the provider driver has only NAT" : "";
  for (const [path, cidrs = []] of lists) {
    const outside = cidrs.find((cidr) => !isInside(cidr));
    if (!outside) continue;
    const fix =
      `libvirt.mode is nat, where only the host reaches the machines, so ${outside} would not. Remove this, ` +
      `which changes no access, or build the cluster with libvirt.mode route or bridge${driver}`;
    yield { path, fix, restsOn: [...restsOn, ["network", "cidr"]] };
  }
}

/** The filter would drop the packets of pods whose range it does not know. */
function* podNetworkProblems({ network: { cni, podCidr }, libvirt }: LibvirtSettings): Iterable<Problem> {
  if (podCidr || (cni && cnis[cni].overhead > 0) || libvirt.driver === "provider") return;
  const fix = cni
    ? `${cni} has no tunnel, so the network filter must know the pods' range; write it`
    : "the network filter must know how pods reach each other; write their range, such as 10.244.0.0/16, or " +
      "if the pod network has a tunnel, its preset in network.cni";
  yield { path: ["network", "podCidr"], fix, restsOn: [...restsOn, ["network", "cni"]] };
}
