// A stack with every kind of resource, and a change to each of its settings, by what must come of it.
import { generateKeyPairSync } from "node:crypto";

export const FIRST_DAY = {
  backend: "openstack",
  image: "blank",
  allowedCidrs: ["198.51.100.0/24", "192.0.2.0/24"],
  network: { cidr: "10.20.0.0/24" },
  nodeGroups: {
    control: { role: "control-plane", nodes: 3, flavor: "small" },
    workers: {
      role: "worker",
      nodes: 2,
      flavor: "small",
      zones: ["az1", "az2"],
      firstAddress: "10.20.0.20",
      dataDisks: { data: { sizeGiB: 2 } },
    },
  },
  api: { ports: [{ port: 443, group: "workers" }] },
};

/** `settings` with the values of `changes` at their dotted paths. */
export function changed(settings, changes) {
  const copy = JSON.parse(JSON.stringify(settings));
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    keys.slice(0, -1).reduce((map, key) => (map[key] ??= {}), copy)[keys.at(-1)] = value;
  }
  return copy;
}

const rawKey = generateKeyPairSync("ed25519").publicKey.export({ format: "jwk" }).x;
const keyBody = Buffer.concat([
  Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0 "),
  Buffer.from(rawKey, "base64url"),
]);

export const SSH_KEY = `ssh-ed25519 ${keyBody.toString("base64")}`;

/** No server or disk is touched. The image `newer` has to exist. */
export const FOR_LATER_NODES = {
  image: "newer",
  machines: {
    user: "ops",
    password: "hunter2",
    packages: ["jq"],
    timezone: "UTC",
    ntp: ["ntp.test"],
    userData: "#!/bin/sh",
    proxy: "proxy.test:3128",
  },
  "nodeGroups.control.image": "newer",
  "nodeGroups.control.antiAffinity": "hard",
  "nodeGroups.control.zones": ["az2"],
  "nodeGroups.control.readyTimeoutSeconds": 60,
  "nodeGroups.workers.readyTimeoutSeconds": 1,
  "nodeGroups.workers.maxUnavailable": "75%",
  "nodeGroups.workers.antiAffinity": "none",
  "nodeGroups.workers.userData": "#cloud-config\npackages: [htop]\n",
  "nodeGroups.workers.diskGiB": 8,
  "nodeGroups.workers.diskType": "standard",
  "nodeGroups.workers.dataDisks.data.type": "standard",
  "nodeGroups.control.unprotectedNodes": [1],
  discardDisks: ["workers-1.data"],
  "nodeGroups.workers.cpus": 8,
  "nodeGroups.workers.memoryMiB": 8192,
  libvirt: { balancers: 2 },
};

/** Each with a step that it must cause. The security group `extra` has to exist. */
export const IN_PLACE = {
  allowedCidrs: [["192.0.2.0/25"], "update Listener api-6443"],
  "openstack.tags": [["team"], "update Network network"],
  "network.podCidr": ["10.244.0.0/16", "update Port control-1"],
  "network.addressPairs": [["10.20.0.8/30"], "update Port workers-2"],
  "network.cni": ["calico", "create SecGroupRule network.nodes:protocol-4-from-group-network.nodes"],
  "network.nameservers": [["192.0.2.53"], "update Subnet network-nodes"],
  "network.allocationPool": [{ start: "10.20.0.50", end: "10.20.0.254" }, "update Subnet network-nodes"],
  "network.nodePorts": [
    ["192.0.2.0/24"],
    "create SecGroupRule network.nodes:udp-30000-32767-from-192.0.2.0/24",
  ],
  "network.icmp": [["192.0.2.0/24"], "create SecGroupRule network.nodes:icmp-from-192.0.2.0/24"],
  "network.rules": [[{ protocol: "udp" }], "create SecGroupRule network.nodes:udp-from-group-network.nodes"],
  "api.ports": [[{ port: 443, group: "workers", proxyProtocol: true }], "replace Pool api-443"],
  "api.healthCheck": ["tls", "replace Monitor api-6443"],
  "api.public": [false, "delete FloatingIp api"],
  "nodeGroups.control.nodeFlavors": [{ 3: "large" }, "update Instance control-3"],
  "nodeGroups.workers.flavor": ["medium", "update Instance workers-1"],
  "nodeGroups.workers.tags": [["blue"], "update Instance workers-1"],
  "nodeGroups.workers.metadata": [{ rack: "a" }, "update Instance workers-2"],
  "nodeGroups.workers.securityGroups": [["extra"], "update Port workers-1"],
  "nodeGroups.workers.dataDisks.data.sizeGiB": [3, "update Volume workers-1.data"],
};

/** Changes that a guard refuses by comparing its inputs alone, each with what its refusal must say. */
export const REFUSED_BY_GUARDS = {
  "network.mtu": [1300, /network.mtu can't change from none to 1300/],
  "network.loadBalancerCidr": ["10.31.0.0/26", /network.loadBalancerCidr can't change from 10.21.0.0\/26/],
  openstack: [
    { externalNetwork: "public", loadBalancerProvider: "ovn", allowUncheckedFloatingIp: true },
    /openstack.loadBalancerProvider can't change from amphora/,
  ],
  "api.flavorId": ["big", /api.flavorId can't change from none/],
  "api.zone": ["az2", /api.zone can't change from none/],
  "nodeGroups.workers.role": ["infra", /nodeGroups.workers.role can't change from worker/],
  "nodeGroups.workers.firstAddress": ["10.20.0.30", /firstAddress can't change from \S+ to 10.20.0.30/],
  "nodeGroups.workers.dataDisks.data.sizeGiB": [1, /sizeGiB can't shrink from \d+ to 1 GiB/],
};

/** One change for each way in which a run is refused. */
export const REFUSED = {
  sshKeys: [[SSH_KEY], /sshKeys can't change, because the stack has no SSH/],
  "machines.keyGeneration": [2, /machines.keyGeneration can't change, because the stack has no SSH/],
  clusterName: ["other", /clusterName can't change from \S+ to other/],
  distribution: ["k3s", /distribution can't change from kubeadm to k3s/],
  "nodeGroups.workers.nodes": [1, /would delete the data disks? workers-2.data/],
  "network.cidr": ["10.20.0.0/23", /network.cidr can't change from 10.20.0.0\/\d+ to 10.20.0.0\/23/],
  "nodeGroups.control.flavor": ["large", /would take down the control planes control-1, .* in one run/],
  "nodeGroups.control.generation": [2, /would wipe control-1, control-2, control-3 together/],
  "nodeGroups.control.nodes": [[3], /would delete the control planes control-1, control-2 together/],
};

export const valuesOf = (table) =>
  Object.fromEntries(Object.entries(table).map(([path, [value]]) => [path, value]));

/** The steps that take a server, its address or its data away. */
export const losses = (changes) =>
  changes.filter((change) => /^(replace|delete) (Instance|Port|Volume) /.test(change));
