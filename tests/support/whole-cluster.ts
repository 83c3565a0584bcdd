// A cluster with every kind of machine in the packet lab. Each first machine of a group sends, and each second listens.
import { distributions } from "../../components/model/distributions";
import { eventually } from "./eventually";
import { office, packetLab, productionStack, stranger } from "./packet-lab";
import { measureReach } from "./reach";
import { succeed } from "./stack";

export const [POD, ETCD, KUBELET, NODE_PORT, ROUTED_PORT] = ["10.244.1.5", 2379, 10250, 30999, 30080];
export const { insidePorts } = distributions.k0s;

/** The distribution is k0s, for its two inside ports. */
export function wholeStack(changes) {
  return productionStack({
    distribution: "k0s",
    "network.cni": "calico-native",
    "network.podCidr": "10.244.0.0/16",
    "nodeGroups.control.nodes": 2,
    "nodeGroups.workers.nodes": 2,
    "ingress.routes": [{ host: "shop.test", group: "workers", port: ROUTED_PORT }],
    ...changes,
  });
}

export const pick = (all, names) => Object.fromEntries(names.map((name) => [name, all[name]]));

/** Rules take a moment to reach the switch, and a balancer to trust its members. */
export function expectReach(table, senders, targets) {
  const chosen = [pick(senders, table.senders), pick(targets, Object.keys(table.targets))];
  return eventually(async () => expect(await measureReach(...chosen)).toEqual(table), 90);
}

export function insidePortTargets({ api }, port) {
  return {
    "An inside port at the public address": { address: api.public, port },
    "An inside port at the private address": { address: api.private, port },
  };
}

/** Gives the first worker a pod's address, with the routes that a pod network without a tunnel would make. */
async function addPod(cluster, haproxy) {
  const worker = cluster.machine("workers-1");
  await succeed([...worker.within, "ip", "address", "add", POD, "dev", "lo"]);
  for (const key of ["control-1", "control-2", "workers-2", `${haproxy}-1`, `${haproxy}-2`, "bastion"]) {
    await succeed([...cluster.machine(key).within, "ip", "route", "add", POD, "via", worker.address]);
  }
  await packetLab.openstack(
    "router add route",
    cluster.name,
    "--route",
    `destination=${POD}/32,gateway=${worker.address}`,
  );
  return { within: worker.within, source: POD };
}

/** Starts the servers, and gives the senders and targets of the table. `haproxy` is the group that runs the ingress. */
export async function populate(cluster, haproxy = "ingress") {
  const apiServers = [1, 2].map((number) =>
    cluster.answer(`control-${number}`, [6443, ETCD, ...insidePorts]),
  );
  for (const number of [1, 2]) cluster.answer(`workers-${number}`, [KUBELET, NODE_PORT, ROUTED_PORT]);
  await cluster.answerAsMetadataService();

  const machines = {
    Bastion: "bastion",
    Worker: "workers-1",
    "Control plane": "control-1",
    Ingress: `${haproxy}-1`,
  };
  const senders = { Office: office, Stranger: stranger, Pod: await addPod(cluster, haproxy) };
  for (const [sender, key] of Object.entries(machines)) senders[sender] = cluster.machine(key);

  const [control, worker, ingress] = await Promise.all(
    ["control-2", "workers-2", `${haproxy}-2`].map(async (key) => {
      const exposed = await cluster.expose(key);
      return { address: cluster.machine(key).address, addressFor: { Office: exposed, Stranger: exposed } };
    }),
  );
  const { api, outputs } = cluster;
  const targets = {
    "The API at its public address": { address: api.public, port: 6443, tls: true },
    "The API at its private address": { address: api.private, port: 6443, tls: true },
    "The API on a control plane": { ...control, port: 6443, tls: true },
    ...insidePortTargets(cluster, insidePorts[0]),
    "SSH at the bastion's public address": { address: outputs.bastionAddress, port: 22 },
    "SSH on a control plane": { ...control, port: 22 },
    "SSH on a worker": { ...worker, port: 22 },
    "SSH on an ingress machine": { ...ingress, port: 22 },
    etcd: { ...control, port: ETCD },
    "The kubelet": { ...worker, port: KUBELET },
    "A NodePort": { ...worker, port: NODE_PORT },
    "A NodePort that a route names": { ...worker, port: ROUTED_PORT },
    "The ingress at its public address": {
      address: outputs.cluster.ingressAddress,
      port: 80,
      host: "shop.test",
    },
    "Port 80 on an ingress machine": { ...ingress, port: 80, host: "shop.test" },
    "The ingress's statistics": { ...ingress, port: 8404 },
    "The metadata service": { address: "169.254.169.254", port: 80 },
  };
  return { senders, targets, apiServers };
}
