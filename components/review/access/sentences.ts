// Grants as sentences, with one sentence for each sender and set of targets.
import { groupBy } from "../../model/group-by";
import { listed, ours, type Phrase, say } from "../words";
import { type Difference, OTHER_PROTOCOLS } from "./difference";
import type { GrantTraffic } from "./grants";

const MOST_PORTS = 40;

const SERVICES: Record<number, string> = {
  22: "SSH",
  2379: "etcd",
  2380: "etcd",
  6443: "Kubernetes API",
  10250: "kubelet",
  22623: "machine config",
};

/** The widest range comes first. `purposeOf` gives the user's description of a rule. */
export function sentences(
  grants: Difference[],
  verb: string,
  purposeOf: (grant: Difference) => string | undefined = () => undefined,
): Phrase[] {
  const width = ({ from }: Difference) => (from.isMachines ? 33 : Number(from.cidr?.split("/")[1] ?? 33));
  const senderOf = ({ from, except }: Difference) => [from.key, ...except.map(({ key }) => key)].join();
  const widestFirst = grants.toSorted((one, other) => width(one) - width(other));
  const byTraffic = groupBy(widestFirst, (grant) => JSON.stringify([senderOf(grant), grant.traffic]));
  const clauses = [...byTraffic.values()].map((some) => ({
    grant: some[0] as Difference,
    targets: new Map(some.map(({ to }) => [to.key, to.phrase])),
  }));
  const byTargets = groupBy(clauses, ({ grant, targets }) =>
    JSON.stringify([senderOf(grant), ...targets.keys()]),
  );
  return [...byTargets.values()].map((some) => {
    const [{ grant, targets }] = some as [(typeof some)[number]];
    const kinds = some.flatMap(({ grant: each }) => {
      const purpose = purposeOf(each);
      return each.traffic ? say`${describeTraffic(each.traffic)}${purpose ? say` (${purpose})` : say``}` : [];
    });
    const ports = kinds.length > 0 ? say` on ${listed(kinds, MOST_PORTS)}` : say``;
    const exceptions = grant.except.map(({ cidr, phrase }) => cidr ?? phrase);
    const except = exceptions.length > 0 ? say`, except ${listed(exceptions)},` : say``;
    return say`${grant.from.phrase}${except} ${ours(verb)} ${listed([...targets.values()])}${ports}.`;
  });
}

export function describeTraffic({ protocol, ports }: GrantTraffic): Phrase {
  if (!protocol) return say`every port`;
  if (protocol === OTHER_PROTOCOLS) return say`other protocols`;
  const isCommon = ["tcp", "udp", "icmp"].includes(protocol);
  const name = isCommon ? ours(protocol.toUpperCase()) : say`protocol ${protocol}`;
  if (!ports) return protocol === "tcp" || protocol === "udp" ? say`every ${name} port` : name;
  if (ports.first !== ports.last) return say`${name} ${ports.first}–${ports.last}`;
  const service = protocol === "tcp" && SERVICES[ports.first];
  return say`${name} ${ports.first}${ours(service ? ` (${service})` : "")}`;
}
