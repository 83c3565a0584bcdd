// What a change opens on OpenStack without admitting anyone by a rule.
import { groupBy } from "../../model/group-by";
import { EVERYONE } from "../../validation/addresses";
import type { Preview } from "../preview";
import { type Resource, textOf, titleOf } from "../stack";
import { named, type Phrase, say } from "../words";
import { OPENSTACK } from "./openstack-grants";
import { machinesAt } from "../access/security-groups";

/** The balancers and ports that get a public address. */
function madePublic({ after, changes }: Preview): Resource[] {
  return changes
    .filter(
      ({ resource, isRepair }) =>
        resource.kind.startsWith("networking.FloatingIp") && resource.inputs.portId && !isRepair,
    )
    .filter(({ action, keys }) => action === "create" || keys.includes("portId"))
    .map(
      ({ resource }) =>
        after.referent(resource, "portId", "loadbalancer.LoadBalancer", "networking.Port") ?? resource,
    );
}

export function newlyPublic(preview: Preview): string[] {
  return madePublic(preview).map((each) =>
    each.kind === "networking.Port" ? machinesAt(each, preview.after, OPENSTACK).key : each.urn,
  );
}

export function publicAddresses(preview: Preview): Phrase[] {
  const targets = madePublic(preview).map(titleOf);
  return targets.length > 0 ? [say`A public address leads to ${named(targets)}.`] : [];
}

/** A new security group's machines are expected to connect anywhere, so only a further rule is reported. */
export function newDestinations({ before, after, changes }: Preview): Phrase[] {
  const existing = new Set(before.all("networking.SecGroup").map(({ urn }) => urn));
  const rules = changes
    .filter(
      ({ action, resource, isRepair }) =>
        action !== "delete" && resource.inputs.direction === "egress" && !isRepair,
    )
    .flatMap(({ resource }) => {
      const group = after.referent(resource, "securityGroupId", "networking.SecGroup");
      const range =
        textOf(resource.inputs.remoteIpPrefix) ?? (resource.inputs.ethertype === "IPv6" ? "::/0" : EVERYONE);
      return group && existing.has(group.urn) ? [{ group: titleOf(group), range }] : [];
    });
  return [...groupBy(rules, ({ group }) => group)].map(
    ([group, some]) => say`The members of ${group} may connect to ${named(some.map(({ range }) => range))}.`,
  );
}

export function unfilteredPorts({ changes }: Preview): Phrase[] {
  const ports = changes
    .filter(
      ({ action, resource, isRepair }) =>
        action === "create" && resource.kind === "networking.Port" && !isRepair,
    )
    .filter(({ resource }) => resource.inputs.portSecurityEnabled === false)
    .map(({ resource }) => titleOf(resource));
  return ports.length > 0
    ? [say`Nothing filters ${named(ports)}, so every machine in that network reaches every port there.`]
    : [];
}
