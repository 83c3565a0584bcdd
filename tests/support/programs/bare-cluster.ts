// The cluster of labs/baseline in Pulumi's SDK alone, with no guard or check: what the engine and the cloud allow.
// As in the package, a pool's members are one resource, and the balancer's children come one after another.
// With `guarded`, the program adds the least that the package's guards cost: one dynamic resource that does nothing,
// and control planes that depend on one another.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";

const { networking, compute, loadbalancer, dns } = openstack;
const namesOf = (group, length) => Array.from({ length }, (_, i) => `${group}-${i + 1}`);
const control = namesOf("control", 3);
const config = new pulumi.Config();
const workers = namesOf("workers", config.requireNumber("workers"));
const isGuarded = config.getBoolean("guarded");

if (isGuarded) {
  const __provider = 'exports.handler = () => ({ create: async () => ({ id: "guard" }) });';
  new pulumi.CustomResource("pulumi-nodejs:dynamic:Resource", "guard", { __provider });
}

const external = networking.getNetworkOutput({ name: "public" });
const image = openstack.images.getImageOutput({ name: "blank" });

const network = new networking.Network("cluster", { name: "bare" });
const subnet = new networking.Subnet("nodes", { networkId: network.id, cidr: "10.9.0.0/22" });
const router = new networking.Router("cluster", { name: "bare", externalNetworkId: external.id });
const routing = new networking.RouterInterface("nodes", { routerId: router.id, subnetId: subnet.id });
const group = new networking.SecGroup("nodes", { name: "bare" });
new networking.SecGroupRule("inside", {
  securityGroupId: group.id,
  direction: "ingress",
  ethertype: "IPv4",
  remoteIpPrefix: subnet.cidr,
});
const apart = new compute.ServerGroup("control", { name: "bare-control", policies: ["soft-anti-affinity"] });

const addresses = new Map();
let previous;
for (const name of [...control, ...workers]) {
  const inputs = { networkId: network.id, securityGroupIds: [group.id], fixedIps: [{ subnetId: subnet.id }] };
  const port = new networking.Port(name, inputs);
  addresses.set(name, port.allFixedIps[0]);
  const server = {
    name: `bare-${name}`,
    flavorName: "small",
    imageId: image.id,
    networks: [{ port: port.id }],
    schedulerHints: control.includes(name) ? [{ group: apart.id }] : undefined,
  };
  const isChained = isGuarded && previous && control.includes(name);
  previous = new compute.Instance(name, server, { dependsOn: isChained ? [routing, previous] : routing });
}

const balancer = new loadbalancer.LoadBalancer("cluster", { name: "bare", vipSubnetId: subnet.id });
let last = balancer;
const inTurn = (Kind, name, inputs, opts = {}) =>
  (last = new Kind(name, inputs, { ...opts, dependsOn: last }));

for (const [name, nodes] of Object.entries({ 6443: control, 22623: control, 80: workers, 443: workers })) {
  const [protocol, protocolPort] = ["TCP", Number(name)];
  const listener = inTurn(loadbalancer.Listener, name, {
    loadbalancerId: balancer.id,
    protocol,
    protocolPort,
  });
  const pool = inTurn(loadbalancer.Pool, name, {
    listenerId: listener.id,
    protocol,
    lbMethod: "ROUND_ROBIN",
  });
  const check = { poolId: pool.id, type: "TCP", delay: 10, timeout: 5, maxRetries: 5 };
  inTurn(loadbalancer.Monitor, name, check, { deletedWith: pool });
  const members = nodes.map((node) => ({ address: addresses.get(node), protocolPort }));
  inTurn(loadbalancer.Members, name, { poolId: pool.id, members }, { deletedWith: pool });
}

const { address } = new networking.FloatingIp(
  "cluster",
  { pool: external.name, portId: balancer.vipPortId },
  { dependsOn: routing },
);
const domain = "bare.example.test.";
const zoneId = new dns.Zone("cluster", { name: domain, email: "ops@example.test" }).id;
for (const name of ["api", "api-int", "ingress"])
  new dns.RecordSet(name, { zoneId, name: `${name}.${domain}`, type: "A", records: [address] });
new dns.RecordSet("apps", {
  zoneId,
  name: `*.apps.${domain}`,
  type: "CNAME",
  records: [`ingress.${domain}`],
});
