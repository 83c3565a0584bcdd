import type { PolicyResource, StackValidationPolicy } from "@pulumi/policy";
import { known, knownItems, ofType, sourcesOf, types } from "./resources";
import { poolsOf } from "./stackit";

export const poolHasMonitor: StackValidationPolicy = {
  name: "pool-has-monitor",
  description: "Each pool of a balancer has a health monitor.",
  validateStack({ resources }, report) {
    const monitors = ofType(resources, types.monitor);
    const monitored = new Set(monitors.flatMap((monitor) => sourcesOf(monitor, "poolId", types.pool)));
    const ids = new Set(monitors.map(({ props }) => known(() => props.poolId, undefined)).filter(Boolean));
    for (const pool of ofType(resources, types.pool)) {
      if (monitored.has(pool) || ids.has(known(() => pool.props.id, undefined))) continue;
      report(
        `The pool ${pool.name} has no monitor, so dead members keep getting connections. ` +
          "Add an openstack.loadbalancer.Monitor whose poolId is this pool's id.",
        pool.urn,
      );
    }
    for (const balancer of resources) {
      for (const pool of poolsOf(balancer).filter((pool) => !known(() => pool.activeHealthCheck, true))) {
        report(
          `The pool ${known(() => pool.name, "")} of ${balancer.name} states no check of its targets. Add an activeHealthCheck.`,
          balancer.urn,
        );
      }
    }
  },
};

const CONTROL_PLANE_WORDS = /(?<![a-z])(control[-_ ]?planes?|control|masters?|cp)(?![a-z])/i;

/**
 * A NodeGroup states its servers' role, and a StackitCluster labels them. For any other server the role is guessed
 * from its names, tags and `role` metadata or label.
 */
function isControlPlane({ parent, name, props }: PolicyResource): boolean {
  if (parent?.type === types.nodeGroup) return parent.props.role === "control-plane";
  if (parent?.type.startsWith("kube-foundation:")) return ownLabel(props, "role") === "control-plane";
  const labels = [name, known(() => props.name, ""), known(() => (props.metadata ?? props.labels)?.role, "")];
  return [...labels, ...knownItems<string>(() => props.tags)].some((label) =>
    CONTROL_PLANE_WORDS.test(label),
  );
}

function ownLabel(props: PolicyResource["props"], key: string): string | undefined {
  return known(() => props.labels?.[`kube-foundation-${key}`], undefined);
}

const controlPlanesAmong = (resources: PolicyResource[]) =>
  [...ofType(resources, types.server), ...ofType(resources, types.stackitServer)].filter(isControlPlane);

/** A server group that the stack does not make can't be inspected, and is assumed to have anti-affinity. */
function isSpread(server: PolicyResource): boolean {
  const groups = [
    ...sourcesOf(server, "schedulerHints", types.serverGroup),
    ...sourcesOf(server, "affinityGroup", types.stackitAffinityGroup),
  ];
  if (groups.length > 0) {
    return groups.some(({ props }) =>
      known(() => `${props.policies ?? props.policy}`.includes("anti-affinity"), true),
    );
  }
  const { props } = server;
  return known(
    () => props.affinityGroup ?? props.schedulerHints?.some(({ group }: { group?: string }) => group),
    true,
  );
}

export const controlPlanesAreSpread: StackValidationPolicy = {
  name: "control-planes-are-spread",
  description: "Each control plane is in a server group with anti-affinity.",
  validateStack({ resources }, report) {
    for (const server of controlPlanesAmong(resources).filter((server) => !isSpread(server))) {
      report(
        `The control plane ${server.name} is in no server group with anti-affinity, so one host can take ` +
          "the quorum down. Name such a group in schedulerHints, or on STACKIT in affinityGroup. In kube-foundation's settings, set the " +
          "group's antiAffinity to soft or hard, and rebuild its nodes one at a time.",
        server.urn,
      );
    }
  },
};

export const controlPlanesAreOdd: StackValidationPolicy = {
  name: "control-planes-are-odd",
  description: "A cluster has an odd number of control planes.",
  enforcementLevel: "advisory",
  validateStack({ resources }, report) {
    const clusters = controlPlanesAmong(resources).map(({ parent }) =>
      parent?.type.startsWith("kube-foundation:") ? `The cluster ${parent.props.cluster}` : "The stack",
    );
    for (const cluster of new Set(clusters)) {
      const count = clusters.filter((each) => each === cluster).length;
      if (count % 2 === 1) continue;
      report(
        `${cluster} has ${count} control planes, which survive no more failures than ${count - 1}. ` +
          `Run ${count - 1} or ${count + 1}.`,
      );
    }
  },
};
