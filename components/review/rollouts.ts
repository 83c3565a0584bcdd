// In which order machines go down, and by which sign the stack takes each to be back.
import type { UpgradeInputs } from "../kubeadm/steps/upgrade-provider";
import type { LeaveInputs } from "../machines/rollout/step-providers";
import { groupBy } from "../model/group-by";
import { mostUnavailable } from "../model/node-group";
import { type Finding, finding } from "./finding";
import { currentNameOf } from "./groups";
import { type MachineChange, withFate } from "./machines";
import type { Preview } from "./preview";
import { textOf } from "./stack";
import { listed, named, ours, type Phrase, say } from "./words";

const pace = (atOnce: number) => (atOnce === 1 ? say`one at a time` : say`${atOnce} at a time`);

function signOfReturn({ connection, clusterId, ports, pauseSeconds }: LeaveInputs, job?: string): Phrase {
  if (!connection)
    return say`The stack has no SSH to tell when one is back, so the next goes ${pauseSeconds} s after the cloud reports it running`;
  if (job === "balancer") return say`The next goes once its HAProxy serves again`;
  const booted =
    job === "control-plane" ? "has booted and any API server on it answers" : "has booted and answers on SSH";
  const serving = ports.length > 0 ? ", and serves its balanced ports again" : "";
  return say`The next goes once the one before ${ours(clusterId ? "is Ready" : booted)}${ours(serving)}`;
}

function describeRollout(
  machines: MachineChange[],
  turn: LeaveInputs,
  isDrained: boolean,
): Phrase | undefined {
  const names = named(machines.map(({ name }) => name));
  const before = [
    turn.connection && turn.ports.length > 0 ? "taken out of the load balancers' pools" : [],
    turn.clusterId && isDrained ? "drained" : [],
  ].flat();
  const isAll = machines.length <= turn.atOnce;
  const first = ours(before.join(" and "));
  if (machines.length === 1) return before.length > 0 ? say`${names} is first ${first}.` : undefined;
  const order = say`${names} go ${isAll ? say`together` : pace(turn.atOnce)}`;
  const opening = before.length > 0 ? say`${order}, and each is first ${first}.` : say`${order}.`;
  return isAll ? opening : say`${opening} ${signOfReturn(turn, machines[0]?.place?.job)}.`;
}

export function* rolloutFindings({ before }: Preview, machines: MachineChange[]): Iterable<Finding> {
  const isAlone = before.all("KubeadmMember").length === 1;
  const rolled = withFate(machines, "restarted", "rebuilt").filter(({ turn }) => turn);
  const rolloutOf = ({ place }: MachineChange) =>
    `${place?.cluster} ${place?.job === "control-plane" ? "" : place?.group}`;
  for (const some of groupBy(rolled, rolloutOf).values()) {
    const phrase = describeRollout(some, some[0]?.turn as LeaveInputs, !isAlone);
    if (phrase) yield finding("disruptive", phrase);
  }
}

export function* upgradeFindings({ after, changes }: Preview): Iterable<Finding> {
  for (const { action, resource } of changes) {
    if (resource.kind !== "KubeadmUpgrade" || action === "delete") continue;
    const { from, version, nodes, isSecondTry } = resource.inputs as unknown as UpgradeInputs;
    if (isSecondTry || from === version || !Array.isArray(nodes) || nodes.length === 0) continue;

    const controlPlanes = nodes.filter(({ isControlPlane }) => isControlPlane).length;
    const api = controlPlanes < 3 ? "so the API is away for a moment" : "and the API stays up";
    const workers = groupBy(
      nodes.filter(({ isControlPlane }) => !isControlPlane),
      ({ group }) => group,
    );
    const groups = [...workers].map(
      ([group, some]) =>
        say`${currentNameOf(after, group)} (${pace(mostUnavailable(some[0]?.maxUnavailable ?? 1, some.length))})`,
    );
    const rest = groups.length > 0 ? say`, followed by ${listed(groups, 100)}` : say``;
    const kubelets =
      nodes.length === 1
        ? say`the node gets its new kubelet`
        : say`each node is drained and gets its new kubelet: the control planes one at a time${rest}`;
    const target = textOf(version) ?? ours("a version that is not known yet");
    yield finding(
      "disruptive",
      say`**Kubernetes is upgraded from ${from} to ${target}, with no way back.** First each control plane saves a snapshot of etcd. Then the control planes restart their programs one at a time, ${ours(api)}. Then ${kubelets}.`,
    );
  }
}
