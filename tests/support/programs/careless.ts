// A stack without our components. With `careful` it breaks no policy, and without, each of them.
import { compute, loadbalancer, networking } from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";

const careful = new pulumi.Config().getBoolean("careful");
const range = careful ? "198.51.100.0/24" : "0.0.0.0/0";

const { id: networkId } = new networking.Network("network");
const subnet = new networking.Subnet("subnet", { networkId, cidr: "10.9.0.0/24" });
const { id: securityGroupId } = new networking.SecGroup("nodes");
new networking.Port("router", { networkId, allowedAddressPairs: [{ ipAddress: range }] });

for (const port of [22, 443, 2379, 6443, 10250, 22623]) {
  const traffic = { ethertype: "IPv4", protocol: "tcp", portRangeMin: port, portRangeMax: port };
  const remoteIpPrefix = port === 443 ? "0.0.0.0/0" : range;
  new networking.SecGroupRule(`tcp-${port}`, {
    ...traffic,
    direction: "ingress",
    securityGroupId,
    remoteIpPrefix,
  });
}

const { id: loadbalancerId } = new loadbalancer.LoadBalancer("api", { vipSubnetId: subnet.id });
const allowLists = { 443: undefined, 6443: careful ? [range] : undefined, 22623: [range] };
for (const [port, allowedCidrs] of Object.entries(allowLists)) {
  const name = `api-${port}`;
  const listener = new loadbalancer.Listener(name, {
    loadbalancerId,
    protocol: "TCP",
    protocolPort: Number(port),
    allowedCidrs,
  });
  const pool = new loadbalancer.Pool(name, {
    listenerId: listener.id,
    protocol: "TCP",
    lbMethod: "ROUND_ROBIN",
  });
  if (careful || port !== "443") {
    new loadbalancer.Monitor(name, { poolId: pool.id, type: "TCP", delay: 5, timeout: 3, maxRetries: 2 });
  }
}

const group = new compute.ServerGroup("masters", { policies: [careful ? "anti-affinity" : "affinity"] });
const server = { imageName: "blank", flavorName: "small", networks: [{ uuid: networkId }] };
const schedulerHints = [{ group: group.id }];
new compute.Instance("master-1", { ...server, schedulerHints });
new compute.Instance("master-2", { ...server, ...(careful && { schedulerHints }) });
new compute.Instance("worker-1", server);
