// A cluster behind two HAProxy machines, which then gains pools and a Service. Each test carries on from the one before.
import { once } from "node:events";
import { withClients } from "../support/clients";
import { eventually } from "../support/eventually";
import { losses } from "../support/openstack-changes";
import { office, PacketCluster, packetLab, stranger } from "../support/packet-lab";
import { answersTo, reachTable } from "../support/reach";
import { statusOf } from "../support/review";
import { execute, succeed } from "../support/stack";
import { expectReach, insidePorts, NODE_PORT, populate, wholeStack } from "../support/whole-cluster";

const NAME = "paired";
const SERVICE = `kube_service_${NAME}_default_web`;
const CLIENT = "203.0.113.3";
const { openstack } = packetLab;

let cluster, senders, targets, apiServers;
beforeAll(async () => {
  const api = { mode: "virtual-ip", flavor: "small", healthCheck: "readyz" };
  cluster = await PacketCluster.create(NAME, wholeStack({ api, cloudProvider: {} }));
  await cluster.up();
  ({ senders, targets, apiServers } = await populate(cluster, "lb"));
});
afterAll(() => cluster?.abandon());

const valueOf = (key, cloudConfig = cluster.outputs.cloudConfig) =>
  new RegExp(`^${key}="(.*)"`, "m").exec(cloudConfig)[1];

/** Runs the client with nothing but what `cloud.conf` says. */
function asController(commands, cloudConfig = undefined) {
  const keys = ["auth-url", "application-credential-id", "application-credential-secret"];
  const login = keys.map(
    (key) => `OS_${key.toUpperCase().replaceAll("-", "_")}=${valueOf(key, cloudConfig)}`,
  );
  const env = ["env", "-i", `PATH=${process.env.PATH}`, "OS_AUTH_TYPE=v3applicationcredential", ...login];
  return execute([
    ...packetLab.inLab,
    ...env,
    "bash",
    "-ec",
    commands.map((each) => `openstack ${each}`).join("\n"),
  ]);
}

test("every target answers the senders of the table, and no others", () =>
  expectReach(reachTable("openstack", "virtual-ip"), senders, targets));

test("a graceful restart of an API server costs no request", async () => {
  const clients = ["fresh=https://api:6443/", "kept=https://api:6443/"];
  const { failures } = await withClients(office.within, cluster.api.public, clients, async () => {
    apiServers[0].kill("SIGHUP");
    await once(apiServers[0], "exit");
    cluster.answer("control-1", [6443, ...insidePorts]);
  });
  expect(failures).toEqual([]);
});

test("the standby takes both addresses over from a machine that is lost", async () => {
  const holdsAddress = (key) =>
    succeed([...cluster.machine(key).within, "ip", "address", "show", "to", cluster.api.private]);
  const active = (await holdsAddress("lb-1")) ? "lb-1" : "lb-2";
  const lose = () => cluster.setLink(active, "down");
  await withClients(office.within, cluster.api.public, ["fresh=https://api:6443/"], lose, {
    intervalMs: 50,
    gapGoalMs: 2000,
  });
  const api = { address: cluster.api.private, port: 6443, tls: true };
  await eventually(
    async () => expect(await answersTo(senders.Worker, { api }, { calls: 4 })).toEqual({ api: 4 }),
    60,
  );
  const outside = { ...api, address: cluster.api.public };
  await eventually(
    async () => expect(await answersTo(office, { outside }, { calls: 4 })).toEqual({ outside: 4 }),
    60,
  );
  await cluster.setLink(active, "up");
});

test("status asks both machines about their three ports and their route, each with two servers", () =>
  eventually(
    async () => expect((await statusOf(cluster.stack)).summaries.HAProxy).toBe("16 of 16 servers up"),
    90,
  ));

describe("with pools and a Service", () => {
  test("the settings arrive in one run that replaces only the credential and the machine whose generations rise", async () => {
    await openstack("network create storage");
    await openstack("subnet create storage --network storage --subnet-range 10.77.0.0/24");
    const { allowedCidrs: admins } = cluster.settings;
    const earlier = cluster.outputs.cloudConfig;
    const rules = [
      { ports: 8001, from: CLIENT },
      { ports: 8002, from: "workers" },
    ];
    const { changes } = await cluster.up({
      // Pulumi runs where the office was, so that range is now the administrators'.
      allowedCidrs: [CLIENT],
      sshAllowedCidrs: admins,
      "ingress.metricsAllowedCidrs": admins,
      "cloudProvider.generation": 2,
      "api.nodeGenerations": { 1: 2 },
      "nodeGroups.workers.networks": { storage: { rules: [{ ports: 8001 }] } },
      "nodeGroups.edge": {
        role: "worker",
        nodes: 1,
        flavor: "small",
        floatingIps: true,
        rules,
        dataDisks: { cache: { sizeGiB: 1 } },
      },
    });
    expect(losses(changes)).toEqual(["replace Instance api-lb-1"]);
    expect((await asController(["token issue"], earlier)).output).toMatch(/HTTP 40[14]/);
    expect((await cluster.stack.preview("--refresh")).changes).toEqual([]);
  });

  test("a further interface leaves the default route alone", async () => {
    const routes = await succeed([...senders.Worker.within, "ip", "route"]);
    expect(routes.match(/^default .*dev \w+|^10\.77\.0\.0\/24/gm)).toEqual([
      "default via 10.20.0.1 dev eth0",
      "10.77.0.0/24",
    ]);
  });

  test("the credential logs in, and a balancer made with it reaches the NodePort, as only the table's senders do", async () => {
    const edge = cluster.outputs.cluster.nodes.find(({ group }) => group === "edge");
    const made = await asController([
      `loadbalancer create --wait --name ${SERVICE} --provider ${valueOf("lb-provider")} --vip-subnet-id ${valueOf("subnet-id")}`,
      `loadbalancer listener create --wait --name web --protocol TCP --protocol-port 80 ${SERVICE}`,
      `loadbalancer pool create --wait --name web --listener web --protocol TCP --lb-algorithm ${valueOf("lb-method")}`,
      `loadbalancer member create --wait --subnet-id ${valueOf("member-subnet-id")} --address ${edge.address} --protocol-port ${NODE_PORT} web`,
      `floating ip create ${valueOf("floating-network-id")} -f value -c floating_ip_address --port "$(openstack loadbalancer show ${SERVICE} -f value -c vip_port_id)"`,
    ]);
    expect(made).toMatchObject({ ok: true });

    cluster.answer("edge-1", [8001, 8002, NODE_PORT]);
    cluster.answer("workers-2", [8001, 8002]);
    await succeed([...stranger.within, "ip", "address", "add", CLIENT, "dev", "eth0"]);
    const outsiders = { Office: { ...stranger, source: CLIENT }, Admin: office, Stranger: stranger };
    const seenAt = (address, outside) => ({
      address,
      addressFor: Object.fromEntries(Object.keys(outsiders).map((name) => [name, outside])),
    });
    const onEdge = seenAt(edge.address, edge.publicAddress);
    const metrics = targets["The ingress's statistics"];
    const inStorage = { address: cluster.machine("workers-2-storage").address };

    await expectReach(
      reachTable("openstack-pools", "virtual-ip"),
      { ...senders, ...outsiders },
      {
        ...targets,
        "The ingress's metrics": { ...seenAt(metrics.address, metrics.addressFor.Office), port: 8404 },
        "A port that an edge node's rule opens to the office": { ...onEdge, port: 8001 },
        "A port that an edge node's rule opens to the workers": { ...onEdge, port: 8002 },
        "SSH at an edge node's public address": { address: edge.publicAddress, port: 22 },
        "A port that a further network's rule opens": { ...inStorage, port: 8001 },
        "Any other port in a further network": { ...inStorage, port: 8002 },
        "A Service's load balancer": { address: made.stdout.trim().split("\n").at(-1), port: 80 },
        "That Service's NodePort on an edge node": { ...onEdge, port: NODE_PORT },
      },
    );
  });

  test("an edge node reaches the API from its own public address", () =>
    eventually(async () => {
      const api = targets["The API at its public address"];
      expect(await answersTo(cluster.machine("edge-1"), { api }, { calls: 4 })).toEqual({ api: 4 });
    }, 60));

  test("destroy names the Service's balancer and deletes nothing, and without that balancer leaves nothing", async () => {
    const { ok, output, changes } = await cluster.stack.attempt("destroy");
    expect([ok, changes]).toEqual([false, ["delete ServiceBalancers cloud-provider"]]);
    expect(output).toContain(SERVICE);

    await openstack("loadbalancer delete --cascade --wait", SERVICE);
    await cluster.destroy();
    expect(await packetLab.leftovers(NAME)).toEqual([]);
    expect(await openstack("application credential list")).toEqual([]);
  });
});
