// The first thing that a reviewer reads: what this change costs.
import { type Cost, type Finding, finding, RISK_LEVELS, type RiskLevel } from "./finding";
import { backendReviews } from "./backends";
import { groupBy } from "../model/group-by";
import { type Change, destroys, type Preview } from "./preview";
import { cloudProviderFindings } from "./cloud-provider";
import { installFindings } from "./install";
import { poolFindings } from "./pools";
import { rotationsOf } from "./access/keys";
import { closedPorts, outageFindings } from "./outages";
import { type SettingChange, settingFindings } from "./settings";
import { CONNECTING, EXPENDABLE, GENERATED, LASTING, MACHINE_KINDS } from "./kinds";
import { diskTitle, isDisk, lostDisks, type MachineChange, withFate } from "./machines";
import { rolloutFindings, upgradeFindings } from "./rollouts";
import { quorumsOf } from "./quorum";
import { type Resource, textOf, titleOf } from "./stack";
import { counted, identifier, listed, named, ours, type Phrase, say } from "./words";

/** The change's risk level and the findings behind it. Lost machines and disks come first, and then etcd's quorum. */
export function riskOf(
  preview: Preview,
  machines: MachineChange[],
  settings: SettingChange[],
): { level: RiskLevel; findings: Phrase[] } {
  const findings = [
    ...machineFindings(machines, lostDisks(preview, machines), preview.after.all("KubeadmMember").length > 0),
    ...rolloutFindings(preview, machines),
    ...upgradeFindings(preview),
    ...outageFindings(preview, machines),
    ...quorumsOf(machines).map(({ kept, finding: phrase }) => finding(kept ? "safe" : "disruptive", phrase)),
    ...otherFindings(preview, machines),
    ...backendReviews.flatMap((backend) => [...(backend.findings?.(preview) ?? [])]),
    ...installFindings(preview, machines),
    ...poolFindings(preview, settings),
    ...cloudProviderFindings(preview),
    ...settingFindings(preview, settings),
    ...rotationsOf(preview).map((phrase) => finding("disruptive", phrase)),
  ];
  const level = RISK_LEVELS.findLast((level) => findings.some((each) => each.level === level)) ?? "safe";
  return { level, findings: findings.map(({ phrase }) => phrase) };
}

function* machineFindings(
  machines: MachineChange[],
  disks: Resource[],
  hasKubernetes: boolean,
): Iterable<Finding> {
  const names = (some: MachineChange[]) => named(some.map(({ name }) => name));
  for (const [fate, verb] of [
    ["deleted", "deleted"],
    ["rebuilt", "replaced"],
  ] as const) {
    const some = withFate(machines, fate);
    const count = counted(some.length, "machine is", "machines are");
    if (some.length > 0) yield finding("destructive", say`**${count} ${ours(verb)}:** ${names(some)}.`);
  }

  const gone = withFate(machines, "deleted", "rebuilt");
  const bootDisks = gone.filter(
    ({ resource }) => !backendReviews.some((backend) => backend.keepsBootDisk?.(resource)),
  ).length;
  if (disks.length > 0) {
    const count = counted(disks.length, "disk is", "disks are");
    const also = bootDisks > 0 ? say`, beside ${counted(bootDisks, "boot disk")}` : say``;
    yield finding("destructive", say`**${count} lost:** ${named(disks.map(diskTitle))}${also}.`);
  } else if (bootDisks > 0) {
    const count = counted(bootDisks, "boot disk is", "boot disks are");
    yield finding("destructive", say`${count} lost, and no data disk.`);
  } else if (gone.length === 0) {
    yield finding("safe", say`No machine is replaced or deleted, and no disk is lost.`);
  }

  const restarted = withFate(machines, "restarted");
  if (restarted.length > 0) {
    const count = counted(restarted.length, "machine restarts", "machines restart");
    const undrained = restarted.filter(
      ({ place, turn }) => hasKubernetes && place && !turn && !["balancer", "bastion"].includes(place.job),
    );
    const warning =
      undrained.length > 0 ? say` No drain comes before the restart of ${names(undrained)}.` : say``;
    yield finding("disruptive", say`**${count}:** ${names(restarted)}.${warning}`);
  }

  const remade = withFate(machines, "remade");
  if (remade.length > 0) {
    const count = counted(remade.length, "machine is missing, and is", "machines are missing, and are");
    yield finding(
      "disruptive",
      say`**${count} built anew:** ${names(remade)}. Each gets a new boot disk, and a node has to join the cluster again.`,
    );
  }
}

function otherFindings({ found, changes }: Preview, machines: MachineChange[]): Finding[] {
  const reported = new Set([
    ...withFate(machines, "deleted", "rebuilt").map(({ resource }) => resource.urn),
    ...changes
      .filter((change) => destroys(change) && isDisk(change.resource))
      .map(({ resource }) => resource.urn),
  ]);
  const goesWithReported = (change: Change) =>
    backendReviews.some((backend) => backend.ownersOf?.(change, found).some(({ urn }) => reported.has(urn)));

  const costs = changes.flatMap((change) => (goesWithReported(change) ? [] : (costOf(change) ?? [])));
  return [
    ...groupBy([...costs, ...changes.flatMap(closedPorts)], ({ phrase }) => phrase.render(String)).values(),
  ]
    .map((alike) => {
      const [{ level, phrase }] = alike as [Cost];
      return finding(level, say`${phrase} ${named([...new Set(alike.map(({ name }) => name))])}.`);
    })
    .sort((one, other) => RISK_LEVELS.indexOf(other.level) - RISK_LEVELS.indexOf(one.level));
}

const DONE = { create: "Added", update: "Changed", replace: "Replaced", delete: "Deleted" };

function costOf(change: Change): Cost | undefined {
  const { action, resource, old = resource } = change;
  const { kind, type, custom } = resource;
  const cost = (level: RiskLevel, phrase: Phrase, name = resource.name) => ({ level, phrase, name });
  if (!custom) return undefined;
  if (type.startsWith("pulumi:providers:")) {
    const keys = change.keys.filter((key) => key !== "version");
    const phrase = say`Changed, with effects that this summary can't judge: ${listed(keys)} of the provider`;
    return keys.length > 0 ? cost("disruptive", phrase, type.split(":").at(-1)) : undefined;
  }
  if (change.byHand?.isGone && (isDisk(resource) || LASTING[kind]) && !resource.name.endsWith("-boot")) {
    const what = isDisk(resource) ? "disk" : `${LASTING[kind]}`;
    return cost("disruptive", say`**Gone, and made anew:** the ${ours(what)}`, diskTitle(resource));
  }
  if (backendReviews.some((backend) => backend.isReportedElsewhere?.(change))) return undefined;
  if (action === "release") return cost("safe", say`Left in place, but no longer managed:`, titleOf(old));
  if (MACHINE_KINDS.includes(kind) || isDisk(resource) || EXPENDABLE.includes(kind)) return undefined;

  const done = ours(DONE[action]);
  const [lasting, connecting] = [LASTING[kind], CONNECTING[kind]];
  if (lasting) {
    const name = textOf(old.outputs.address ?? old.outputs.ip) ?? titleOf(old);
    return destroys(change) ? cost("destructive", say`**${done}:** the ${ours(lasting)}`, name) : undefined;
  }
  if (connecting) {
    return destroys(change) ? cost("disruptive", say`**${done}:** the ${ours(connecting)}`) : undefined;
  }
  if (GENERATED.includes(kind)) {
    return action === "replace" ? cost("destructive", say`**${done}:** the key or random value`) : undefined;
  }
  const level = destroys(change) ? "destructive" : "disruptive";
  return cost(level, say`${done}, with effects that this summary can't judge: ${identifier(kind)}`);
}
