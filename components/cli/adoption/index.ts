// `kube-foundation adopt`: the stack file that takes over what a Terraform state holds on OpenStack.
import { stringify } from "yaml";
import { groupBy } from "../../model/group-by";
import { quoteIfNeeded } from "../../model/shell";
import { isMap } from "../../validation/shapes";
import { apiSettingsOf, clientsOf, findBalancer, type FoundPort, isApi, portRefusal } from "./balancer";
import { findServer, type FoundServer, nodeGroupsOf } from "./servers";
import { type TerraformResource, TerraformState, type Values } from "./terraform-state";

export class AdoptionError extends Error {}

export interface Adoption {
  stackFile: string;
  /** A line for each server or port that the stack can't take over safely. */
  refusals: string[];
}

/** Machines that are no nodes. The stack builds its own bastion and ingress tier. */
const NO_NODE = /bastion|jump|haproxy/i;

/** Leaves out whatever is undefined or empty. */
function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(pruned) : undefined;
  if (!isMap(value)) return value ?? undefined;
  const entries = Object.entries(value).map(([key, inner]) => [key, pruned(inner)]);
  const kept = entries.filter(([, inner]) => inner !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

export function adopt(text: string): Adoption {
  const state = TerraformState.parse(text);
  if (!state) throw new AdoptionError("This is no state with resources. Give what `tofu show -json` prints.");
  const refusals: string[] = [];
  const leave = ({ address }: TerraformResource, why: string) =>
    void refusals.push(`${address} is left out, as ${why}.`);

  const found = state.all("compute_instance").flatMap((server) => {
    const result = NO_NODE.test(`${server.values.name} ${server.address}`)
      ? "its name says that it is no node"
      : findServer(state, server);
    return typeof result === "string" ? (leave(server, result) ?? []) : [result];
  });
  const [servers, ...elsewhere] = [...groupBy(found, ({ subnetId }) => subnetId).values()].sort(
    (one, other) => other.length - one.length,
  );
  for (const { server } of elsewhere.flat()) leave(server, "it is in another subnet than most nodes");
  if (!servers)
    throw new AdoptionError(
      ["The state has no OpenStack server that the stack can take over.", ...refusals].join("\n"),
    );

  const front = findBalancer(state);
  const apiMembers = front?.ports.find(isApi)?.targets.map(({ address }) => address) ?? [];
  const nodeGroups = nodeGroupsOf(servers, apiMembers);
  const ports = new Map<FoundPort, string | undefined>();
  for (const port of front?.ports ?? []) {
    const group = groupBehind(port, nodeGroups, servers);
    const why = portRefusal(port, group);
    if (why) leave(port.listener, why);
    else ports.set(port, group);
  }
  const ofApi = [...ports.keys()].find(isApi);
  const balancer = ofApi && front;
  if (!balancer)
    refusals.push(
      "No load balancer is taken over, so the stack makes its own, and the API gets a further address.",
    );

  const others = apiMembers.filter((member) => !servers.some(({ address }) => address === member));
  const config = {
    backend: "openstack",
    allowedCidrs: ofApi && clientsOf(ofApi.listener),
    openstack: {
      loadBalancerProvider: balancer?.balancer.values.loadbalancer_provider === "ovn" ? "ovn" : undefined,
    },
    network: networkOf(state, servers, balancer?.balancer.values.vip_subnet_id),
    nodeGroups,
    api: balancer && apiSettingsOf(balancer, ports, others),
  };
  const taken = [
    ...servers.flatMap(({ server, port, volumes }) => [
      server,
      port,
      ...volumes.flatMap(({ volume, attachment }) => [volume, attachment]),
    ]),
    ...(balancer
      ? [
          balancer.balancer,
          ...[...ports.keys()].flatMap(({ listener, pool, monitor, members }) =>
            [listener, pool, monitor ?? [], members].flat(),
          ),
        ]
      : []),
  ];
  const header = [
    "Read this file before you use it. The roles are guessed, and allowedCidrs admits whoever may reach the API today.",
    "Once `pulumi up` has succeeded, remove api.adopt, and have Terraform forget what the stack has taken over:",
    `  tofu state rm ${taken.map(({ address }) => quoteIfNeeded(address.replaceAll(/\s/g, " "))).join(" ")}`,
  ];
  const body = stringify(
    { config: pruned(config) },
    { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN" },
  );
  return { stackFile: header.map((line) => `# ${line}\n`).join("") + body, refusals };
}

/** The one group whose nodes are just the port's members. */
function groupBehind(
  { targets }: FoundPort,
  groups: Record<string, Values>,
  servers: FoundServer[],
): string | undefined {
  const members = targets
    .map(({ address }) => servers.find((each) => each.address === address)?.server.values.id)
    .sort()
    .join();
  const idsOf = (group: Values) =>
    Object.values<Values>(group.adopt)
      .map(({ serverId }) => serverId)
      .sort()
      .join();
  return Object.keys(groups).find((name) => idsOf(groups[name] as Values) === members);
}

function networkOf(state: TerraformState, servers: FoundServer[], balancerSubnetId: string | undefined) {
  const [{ subnetId }] = servers as [FoundServer];
  const link = state.all("networking_router_interface").find(({ values }) => values.subnet_id === subnetId);
  const loadBalancerSubnetId = balancerSubnetId === subnetId ? undefined : balancerSubnetId;
  const pairs = servers
    .flatMap(({ port }) => port.values.allowed_address_pairs ?? [])
    .map((pair: Values) => pair.ip_address);
  return {
    existing: { subnetId, loadBalancerSubnetId, routerId: link?.values.router_id },
    addressPairs: [...new Set(pairs)],
  };
}
