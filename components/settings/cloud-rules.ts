// The rules that hold on every cloud, and not on libvirt.
import { backends } from "../model/backends";
import { distributions } from "../model/distributions";
import { plannedAddresses } from "../model/subnet";
import { ifKnown } from "../validation/inputs";
import type { Problem } from "../validation/problems";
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
  for (const [name, { networkConfig, nodeSizes }] of Object.entries(nodeGroups)) {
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

function* sshProblems({ allowedCidrs, bastion, network, ingress, install }: Settings): Iterable<Problem> {
  const user = install ? "install" : ingress?.updates === "push" && "the ingress";
  if (!user || !bastion || network.directSsh || allowedCidrs.length > 0) return;
  const fix = `${user} needs SSH, and the bastion admits nobody; add the address from which Pulumi runs`;
  yield { path: ["allowedCidrs"], fix };
}

function* addressCollisions({ nodeGroups }: Settings): Iterable<Problem> {
  const owners = new Map<string, string>();
  for (const [name, group] of Object.entries(nodeGroups)) {
    const addresses = [...plannedAddresses(group).values()];
    const shared = addresses.find((address) => owners.has(address));
    if (shared) {
      const fix = `${shared} belongs to the group ${owners.get(shared)} too; move the groups further apart`;
      yield { path: ["nodeGroups", name, "firstAddress"], fix };
    }
    for (const address of addresses) owners.set(address, name);
  }
}
