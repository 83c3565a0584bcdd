import type { Input } from "@pulumi/pulumi";
import { hostAddress, hostNumber, sizeOf } from "../../model/cidr";
import { firstHostOf, type LibvirtSettings, virtualAddressOf } from "../plan/cluster";
import { gatewayOf } from "../plan/network";
import { freeAddress } from "../plan/addresses";
import { jumpThrough } from "../plan/jump";
import { sshPortProblems } from "../../model/api-rules";
import { balancerNameProblems } from "../../model/group-rules";
import { distributions } from "../../model/distributions";
import { Refusal } from "../../validation/fields";
import { withoutToken } from "../../settings/libvirt";
import { accessProblems } from "./access-rules";
import { providerDriverProblems } from "./plugin-driver-rules";
import { unknownNodeProblems } from "../../model/node-group";
import { type Path, type Problem, under } from "../../validation/problems";
import { isIgnition, readCloudInit } from "../../model/user-data";
import { sshCidrsKeyOf, sshCidrsOf } from "../../model/ssh";
import { tooSmallForKubeadm } from "../../kubeadm/settings/rules";
import { commonProblems } from "../../settings/rules";
import type { Settings } from "../../settings/settings";
import { ifKnown } from "../../validation/inputs";

/** What can't be built on libvirt. Paths start at the top of the settings. */
export function* libvirtProblems(settings: Settings): Iterable<Problem> {
  const { distribution, nodeGroups, libvirt } = settings;
  yield* commonProblems(settings, libvirt.mode !== "nat");
  if (distributions[distribution].bootFormat !== "cloud-init") {
    const fix =
      "its images do not read cloud-init, which tells machines on libvirt their address; use OpenStack";
    yield { path: ["distribution"], fix };
  }
  yield* imageProblems(["image"], settings.image);
  for (const [name, group] of Object.entries(nodeGroups)) {
    yield* ownImageProblems(["nodeGroups", name], group);
    yield* under(["nodeGroups", name], diskNameProblems(group.dataDisks));
    if (group.addresses) {
      yield {
        path: ["nodeGroups", name, "addresses"],
        fix: "on libvirt a group's addresses are consecutive; write firstAddress",
      };
    }
    if (Object.keys(group.adopt).length > 0) {
      yield {
        path: ["nodeGroups", name, "adopt"],
        shownAs: "given",
        fix: "only OpenStack's servers can be adopted; remove this",
      };
    }
    if (Object.keys(group.networks).length > 0) {
      const fix = "a machine on libvirt has one interface; remove this, or use OpenStack";
      yield { path: ["nodeGroups", name, "networks"], shownAs: "given", fix };
    }
    if (group.floatingIps) {
      const fix =
        "libvirt has no floating IPs; remove this, and reach the nodes with libvirt.mode route or bridge";
      yield { path: ["nodeGroups", name, "floatingIps"], fix };
    }
    if (isIgnition(ifKnown(group.userData) ?? "")) {
      const fix =
        "machines on libvirt learn their address from cloud-init; use an image that has it, or OpenStack";
      yield { path: ["nodeGroups", name, "userData"], shownAs: "an Ignition file", fix };
    }
  }
  yield* sharedDiskNames(settings);
  yield* ownImageProblems(["libvirt", "balancer"], libvirt.balancer);
  yield* balancerProblems(settings);
  yield* controlPlaneProblems(settings);
  yield* modeProblems(settings);
  yield* providerDriverProblems(settings);
  yield* reachProblems(settings);
  yield* accessProblems(settings);
  yield* addressProblems(settings);
}

function* imageProblems(path: Path, image: Input<string> | undefined): Iterable<Problem> {
  if (typeof image !== "string") return;
  if (!/^(https?|file):\/\//i.test(image) && /^\w+:\/\/|^[^/.]*$/.test(image)) {
    const fix = "on libvirt, write an https:// URL or a path, such as ./debian.qcow2";
    yield { path, fix, shownAs: JSON.stringify(withoutToken(image)) };
  }
}

function* ownImageProblems(
  owner: Path,
  group: { image?: Input<string>; imageChecksum?: string },
): Iterable<Problem> {
  yield* imageProblems([...owner, "image"], group.image);
  if (group.imageChecksum && !group.image) {
    const fix = "it is for an image given beside it; for the stack's image, write libvirt.imageChecksum";
    yield { path: [...owner, "imageChecksum"], fix, restsOn: [[...owner, "image"]] };
  }
}

const LONGEST_SERIAL = 20;

function* diskNameProblems(dataDisks: object): Iterable<Problem> {
  for (const name of Object.keys(dataDisks).filter((name) => name.length > LONGEST_SERIAL)) {
    const fix = `the guest finds the disk by this name, of which ${LONGEST_SERIAL} characters fit; shorten it`;
    yield { path: ["dataDisks", name], shownAs: "named too long", fix };
  }
}

/**
 * A disk's resource name joins its group, node number and own name with dashes. Those parts may hold dashes too, so
 * two disks can end up with one name.
 */
function* sharedDiskNames({ nodeGroups }: LibvirtSettings): Iterable<Problem> {
  const groups = Object.entries(nodeGroups);
  const owners = new Map(
    groups.flatMap(([group, { nodes }]) => nodes.map((number) => [`${group}-${number}-boot`, group])),
  );
  for (const [group, { nodes, dataDisks }] of groups) {
    for (const disk of Object.keys(dataDisks)) {
      const names = nodes.map((number) => `${group}-${number}-data-${disk}`);
      const shared = names.find((name) => owners.has(name));
      if (shared) {
        const fix = `a disk of the group ${owners.get(shared)} is called ${shared} too; rename the newer disk or group`;
        yield { path: ["nodeGroups", group, "dataDisks", disk], shownAs: "misnamed", fix };
      }
      for (const name of names) owners.set(name, group);
    }
  }
}

function* controlPlaneProblems({ install, nodeGroups }: Settings): Iterable<Problem> {
  if (!install) return;
  for (const [name, { role, nodes, nodeSizes, ...ofGroup }] of Object.entries(nodeGroups)) {
    if (role !== "control-plane" || nodes.length === 0) continue;
    const ofNodes = Object.entries(ifKnown(nodeSizes) ?? {}).map(([number, size]) => ({
      path: ["nodeSizes", number],
      size: ifKnown(size) ?? {},
    }));
    for (const { path, size } of [{ path: [], size: ofGroup }, ...ofNodes]) {
      const known = { cpus: ifKnown(size.cpus), memoryMiB: ifKnown(size.memoryMiB) };
      for (const [key, fix] of tooSmallForKubeadm(install, known)) {
        yield { path: ["nodeGroups", name, ...path, key], fix, restsOn: [["install", "kubeadm"]] };
      }
    }
  }
}

function* balancerProblems(settings: LibvirtSettings): Iterable<Problem> {
  const { balancer, balancers } = settings.libvirt;
  yield* balancerNameProblems(settings);
  yield* under(["api"], sshPortProblems(settings));
  yield* under(["libvirt", "balancer"], unknownNodeProblems({ ...balancer, nodes: balancers }));
  const own = typeof balancer.userData === "string" && readCloudInit(balancer.userData);
  if (own instanceof Refusal) {
    yield { path: ["libvirt", "balancer", "userData"], shownAs: "not usable", fix: own.fix };
  }
}

function* modeProblems(settings: LibvirtSettings): Iterable<Problem> {
  const { nodeGroups, libvirt } = settings;
  const problem = (path: Path, fix: string) => ({ path, fix, restsOn: [["libvirt", "mode"]] });
  if (libvirt.mode !== "bridge") {
    if (libvirt.bridge) yield problem(["libvirt", "bridge"], "set libvirt.mode to bridge, or remove this");
    return;
  }
  if (!libvirt.bridge)
    yield problem(["libvirt", "bridge"], "bridge mode needs a bridge of the host, such as br0");
  if (libvirt.network)
    yield problem(["libvirt", "network"], "bridge mode uses no libvirt network; remove this");
  if (sshCidrsOf(settings).length === 0) {
    const fix =
      "on a bridge not even Pulumi could reach SSH; add its address, or the host's if the URI is qemu+ssh";
    yield problem([sshCidrsKeyOf(settings)], fix);
  }

  const unknowable = "on a bridge only you know which addresses are free; write";
  if (!libvirt.virtualAddress) {
    yield problem(["libvirt", "virtualAddress"], `${unknowable} the first of three in a row`);
  }
  for (const [name, { nodes, firstAddress }] of Object.entries(nodeGroups)) {
    if (nodes.length > 0 && !firstAddress)
      yield problem(["nodeGroups", name, "firstAddress"], `${unknowable} node 1's`);
  }
}

function* reachProblems({ libvirt }: LibvirtSettings): Iterable<Problem> {
  const uri = ifKnown(libvirt.uri);
  if (!uri || libvirt.mode !== "nat" || jumpThrough(uri)) return;
  if (/^(|localhost|127\..*|\[::1\])$/.test(new URL(uri).hostname)) return;
  yield {
    path: ["libvirt", "uri"],
    shownAs: "another host, without SSH",
    fix: "only that host reaches machines behind its NAT; write qemu+ssh://, or set libvirt.mode to route or bridge",
    restsOn: [["libvirt", "mode"]],
  };
}

interface AddressClaim {
  /** The setting that chooses these addresses. */
  path: Path;
  owner: string;
  /** The host number at which the addresses start, and below it the host numbers that are in use. */
  first: number;
  hosts: number[];
}

function claimsOf(settings: LibvirtSettings): AddressClaim[] {
  const { cidr } = settings.network;
  const claim = (path: Path, owner: string, first: number, numbers: number[]) => ({
    path,
    owner,
    first,
    hosts: numbers.map((number) => first + number - 1),
  });
  return [
    claim(["libvirt", "gateway"], "the gateway", hostNumber(cidr, gatewayOf(settings)), [1]),
    claim(
      ["libvirt", "virtualAddress"],
      "the API and its two balancers",
      hostNumber(cidr, virtualAddressOf(settings)),
      [1, 2, 3],
    ),
    ...Object.entries(settings.nodeGroups).map(([name, group]) =>
      claim(
        ["nodeGroups", name, "firstAddress"],
        `the group ${name}`,
        firstHostOf(cidr, name, group),
        group.nodes,
      ),
    ),
  ];
}

function* addressProblems(settings: LibvirtSettings): Iterable<Problem> {
  const { cidr } = settings.network;
  const claims = claimsOf(settings);
  const owners = new Map<number, AddressClaim>();
  const spanOf = ({ first, hosts }: AddressClaim) => (hosts.at(-1) ?? first) - first + 1;
  // Each address is suggested only once, so that following all the advice makes no new collision.
  const suggested: number[] = [];
  const remedy = (moved: AddressClaim[], advice: string) => {
    const staying = claims.filter((claim) => moved.length > 1 || !moved.includes(claim));
    const length = Math.max(...moved.map(spanOf));
    const free = freeAddress(cidr, new Set([...staying.flatMap(({ hosts }) => hosts), ...suggested]), length);
    if (free) suggested.push(...Array.from({ length }, (_, i) => hostNumber(cidr, free) + i));
    return free
      ? `${advice}, such as ${free}`
      : "no free run of addresses is that long, so choose a larger network.cidr";
  };

  for (const claim of claims) {
    const { path, owner, first, hosts } = claim;
    const restsOn = [["network", "cidr"]];
    const shared = hosts.find((host) => owners.has(host));
    const rival = shared === undefined ? undefined : owners.get(shared);
    if (hosts.some((host) => host < 1 || host > sizeOf(cidr) - 2)) {
      const span = `${spanOf(claim)} from ${hostAddress(cidr, first)}`;
      const fix = `the addresses of ${owner} (${span}) do not fit in ${cidr}; ${remedy([claim], "write one with room after it")}`;
      yield { path, fix, restsOn };
    } else if (rival && shared !== undefined) {
      const advice = remedy([claim, rival], "give whichever is newer a free address");
      const fix = `${owner} and ${rival.owner} would both have ${hostAddress(cidr, shared)}; ${advice}`;
      yield { path, fix, restsOn: [...restsOn, rival.path] };
    }
    for (const host of hosts) owners.set(host, claim);
  }
}
