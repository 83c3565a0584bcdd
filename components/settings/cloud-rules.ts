// The rules that hold on every cloud, and not on libvirt.
import { backends } from "../model/backends";
import { distributions } from "../model/distributions";
import { mountedDisks } from "../model/data-disks";
import { deviceProblems } from "../model/group-rules";
import { sshCidrsKeyOf, sshCidrsOf } from "../model/ssh";
import { addressKeyOf, plannedAddresses } from "../model/subnet";
import { ifKnown } from "../validation/inputs";
import { type Problem, under } from "../validation/problems";
import { commonProblems } from "./rules";
import type { Settings } from "./settings";
import { userDataSizeProblems } from "./user-data-rules";

export function* cloudProblems(settings: Settings): Iterable<Problem> {
  const { backend, distribution, nodeGroups, bastion } = settings;
  yield* commonProblems(settings, true);
  const users = [...Object.values(nodeGroups).filter(({ nodes }) => nodes.length > 0), bastion];
  if (!settings.image && users.some((user) => user && !user.image)) {
    yield { path: ["image"], fix: `write ${backends[backend].image}` };
  }
  if (bastion && !bastion.image && distributions[distribution].bootFormat !== "cloud-init") {
    const fix = `the bastion needs cloud-init, which ${distribution}'s images lack; name an image that has it`;
    yield { path: ["bastion", "image"], fix };
  }
  const hasSsh = bastion !== undefined || settings.network.directSsh;
  for (const [name, group] of Object.entries(nodeGroups)) {
    const { networkConfig, nodeSizes } = group;
    yield* under(["nodeGroups", name], deviceProblems({ distribution, hasSsh }, group));
    const fix = "a cloud sets up its machines' network itself; remove this, or use userData";
    if (networkConfig) yield { path: ["nodeGroups", name, "networkConfig"], shownAs: "given", fix };
    if (Object.keys(ifKnown(nodeSizes) ?? { unknown: {} }).length > 0) {
      yield {
        path: ["nodeGroups", name, "nodeSizes"],
        shownAs: "given",
        fix: "only libvirt takes it; write nodeFlavors",
      };
    }
  }
  yield* addressCollisions(settings);
  yield* sshProblems(settings);
  yield* userDataSizeProblems(settings);
}

function* sshProblems(settings: Settings): Iterable<Problem> {
  const { bastion, network, api, ingress, install, nodeGroups } = settings;
  const groups = Object.values(nodeGroups);
  const users = {
    install,
    "api.mode virtual-ip": api.mode === "virtual-ip",
    "the ingress": ingress?.updates === "push",
    "a disk's mount": groups.some(({ dataDisks }) => mountedDisks(dataDisks).length > 0),
    "a further network": groups.some(({ networks }) => Object.keys(networks).length > 0),
  };
  const [user] = Object.entries(users).find(([, needsSsh]) => needsSsh) ?? [];
  if (!user || !bastion || network.directSsh || sshCidrsOf(settings).length > 0) return;
  const fix = `${user} needs SSH, and the bastion admits nobody; add the address from which Pulumi runs`;
  yield { path: [sshCidrsKeyOf(settings)], fix };
}

function* addressCollisions({ nodeGroups }: Settings): Iterable<Problem> {
  const owners = new Map<string, string>();
  for (const [name, group] of Object.entries(nodeGroups)) {
    const addresses = [...plannedAddresses(group).values()];
    const shared = addresses.find((address) => owners.has(address));
    if (shared) {
      const fix = `${shared} belongs to the group ${owners.get(shared)} too; move the groups further apart`;
      yield { path: ["nodeGroups", name, addressKeyOf(group)], fix };
    }
    for (const address of addresses) owners.set(address, name);
  }
}
