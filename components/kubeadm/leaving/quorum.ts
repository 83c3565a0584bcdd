// When etcd can spare one of its members.

export const soleControlPlane = (name: string) =>
  `${name} is the only control plane, and the cluster's data would go with it. Set its generation back, ` +
  "and add two more control planes in one `pulumi up` first";

export const noSurvivor = (name: string) =>
  `${name} is a blank machine, and no other control plane answers. If the others are only switched off, start them. ` +
  "If every control plane is lost, bring the cluster back with `kube-foundation restore`";

export interface EtcdVoter {
  name: string;
  healthy: boolean;
}

/**
 * Why etcd can't spare the voter `name`, or nothing if it can. While another member is down, removing a healthy one
 * uses up the last margin, and etcd admits no new member, which matters for a node that `returns`. Removing a member
 * that is already dead is allowed, since it improves the quorum.
 */
export function reasonToStay(name: string, voters: EtcdVoter[], returns: boolean): string | undefined {
  const others = voters.filter((voter) => voter.name !== name);
  const down = others.filter(({ healthy }) => !healthy).map((voter) => voter.name);
  if (others.length === 0) return soleControlPlane(name);
  if (down.length === 0) return undefined;

  const unhealthy = down.join(", ");
  if (down.length * 2 >= others.length) {
    return `without ${name}, etcd would have no quorum. Mend or replace ${unhealthy} first`;
  }
  if (voters.some((voter) => voter.name === name && voter.healthy)) {
    return `etcd can spare no healthy member while another is down. Mend or replace ${unhealthy} first`;
  }
  if (!returns) return undefined;
  return (
    `etcd takes in no member while another is down. Mend ${unhealthy} first, or remove every control plane that ` +
    "is down from `nodes` in one `pulumi up`, and add them again in the next"
  );
}
