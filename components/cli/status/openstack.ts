// What the cloud says of a stack's servers and load balancers.
import { groupBy } from "../../model/group-by";
import { type Resource, type Stack, titleOf } from "../../review/stack";
import { askCloud } from "../openstack-client";
import { type Item, item, orUnknown, type Probe, tally } from "./part";

export function openStackProbes(stack: Stack, seconds: number): Probe[] {
  const balancers = stack.all("loadbalancer.LoadBalancer");
  const look = async () => {
    const lists = balancers.map((each) => orUnknown(titleOf(each), membersOf(each, stack, seconds)));
    return tally((await Promise.all(lists)).flat(), "members online");
  };
  return balancers.length > 0 ? [{ name: "Load balancers", look }] : [];
}

export async function openStackMachines(stack: Stack, seconds: number): Promise<Item[]> {
  const clouds = [...groupBy(stack.all("compute.Instance"), ({ provider = "" }) => provider).values()];
  const lists = clouds.map(async (servers) => {
    const words = ["server", "list", "--no-name-lookup", "--limit=-1", "--format=json"];
    const rows = await askCloud<{ ID: string; Status: string }[]>(
      stack,
      servers[0] as Resource,
      words,
      seconds,
    );
    const states = new Map(rows.map(({ ID, Status }) => [ID, Status]));
    return servers.map((server) => {
      const state = states.get(server.id ?? "") ?? "gone";
      return item(titleOf(server), state === "ACTIVE", state);
    });
  });
  return (await Promise.all(lists)).flat();
}

interface OctaviaStatus {
  name: string;
  operating_status: string;
  provisioning_status: string;
}

interface BalancerStatus extends OctaviaStatus {
  listeners: (OctaviaStatus & {
    pools: (OctaviaStatus & { members: (OctaviaStatus & { address: string })[] })[];
  })[];
}

async function membersOf(balancer: Resource, stack: Stack, seconds: number): Promise<Item[]> {
  const words = ["loadbalancer", "status", "show", `${balancer.id}`];
  const { loadbalancer } = await askCloud<{ loadbalancer: BalancerStatus }>(stack, balancer, words, seconds);
  const own = stack
    .all("loadbalancer.Listener")
    .filter(({ inputs }) => inputs.loadbalancerId === balancer.id)
    .map(titleOf);
  // A balancer that the stack shares has other people's listeners too.
  const listeners = loadbalancer.listeners.filter(({ name }) => own.includes(name));
  const members = listeners.flatMap(({ name: listener, pools }) => {
    const all = pools.flatMap((pool) => pool.members);
    if (all.length === 0) return [item(listener, false, "has no members")];
    return all.map(({ name, address, operating_status: state }): Item => {
      // Without a monitor, Octavia does not know whether a member answers.
      const health = state === "ONLINE" ? "healthy" : state === "NO_MONITOR" ? "unknown" : "unhealthy";
      return { name: `${name || address} behind ${listener}`, health, state };
    });
  });
  const gone = own.filter((name) => !listeners.some((listener) => listener.name === name));
  const { provisioning_status: provisioning, operating_status: operating } = loadbalancer;
  const isBroken = provisioning === "ERROR" || operating === "OFFLINE";
  return [
    ...(isBroken ? [item(titleOf(balancer), false, `${provisioning} and ${operating}`)] : []),
    ...gone.map((listener) => item(listener, false, "gone")),
    ...members,
  ];
}
