// What STACKIT says of a stack's servers and load balancers. Its API does not tell the health of a balancer's targets.
import { groupBy } from "../../model/group-by";
import { type Resource, type Stack, titleOf } from "../../review/stack";
import { callApi, iaasUrl, listBalancers, type Place, placeOf } from "../../stackit/cloud/client";
import { type Item, item, type Probe, tally } from "./part";

async function inEachProject(
  resources: Resource[],
  look: (place: Place, own: Resource[]) => Promise<Item[]>,
) {
  const projects = groupBy(resources, ({ inputs }) => JSON.stringify(placeOf(inputs)));
  return (
    await Promise.all([...projects].map(([place, own]) => look(JSON.parse(place) as Place, own)))
  ).flat();
}

export function stackitMachines(stack: Stack, seconds: number): Promise<Item[]> {
  return inEachProject(stack.all("stackit.Server"), async (place, servers) => {
    const { items } = await callApi<{ items: { id: string; status: string }[] }>(
      "GET",
      iaasUrl(place, "servers"),
      seconds,
    );
    const states = new Map(items.map(({ id, status }) => [id, status]));
    return servers.map((server) => {
      const state = states.get(`${server.outputs.serverId}`) ?? "gone";
      return item(titleOf(server), state === "ACTIVE", state);
    });
  });
}

export function stackitProbes(stack: Stack, seconds: number): Probe[] {
  const balancers = stack.all("stackit.Loadbalancer");
  const look = async () => {
    const items = await inEachProject(balancers, async (place, own) => {
      const rows = await listBalancers(place, seconds);
      return own.map(titleOf).map((name) => {
        const { status = "gone", errors = [] } = rows.find((row) => row.name === name) ?? {};
        const state = [status, ...errors.map(({ type, description }) => description ?? type)].join(": ");
        return item(name, state === "STATUS_READY", state);
      });
    });
    return tally(items, "ready; STACKIT does not tell how their targets are");
  };
  return balancers.length > 0 ? [{ name: "Load balancers", look }] : [];
}
