// An OpenStack of mocks, with the lab's names, and a STACKIT of mocks.
import { createHash } from "node:crypto";
import { register } from "./mocks";
import { TYPES } from "./stand-in-stackit/types";

// The package asks Keystone and Octavia a few things itself. Only a server that a test has started may get those calls.
const { fetch } = globalThis;
globalThis.fetch = async (url, options) => {
  if (new URL(url).hostname !== "127.0.0.1") throw new Error("the mocks have no network");
  return fetch(url, options);
};

export const uuidOf = (name) =>
  createHash("md5")
    .update(name)
    .digest("hex")
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

const notFound = (what = "results") => {
  throw Object.assign(new Error(), { details: `Your query returned no ${what}` });
};

export const CREDENTIAL_SECRET = "made-by-keystone";

const outputs = () => {
  let ports = 0;
  const onStackit = (kind) => [
    `stackit:index/${kind[0].toLowerCase()}${kind.slice(1)}:${kind}`,
    ({ name, inputs }) => ({
      [TYPES[kind].idKey]: uuidOf(`${kind} ${name}`),
      ...{ ip: `203.0.113.${name.length}`, publicIp: "203.0.113.2", primaryNameServer: "ns.test" },
      ...(kind === "NetworkInterface" && { ipv4: `10.20.64.${++ports}` }),
      loadBalancerSecurityGroupId: uuidOf(name),
      ...inputs,
    }),
  ];
  return {
    "openstack:networking/network:Network": () => ({ mtu: 1450 }),
    "openstack:networking/router:Router": () => ({
      externalFixedIps: [{ ipAddress: "2001:db8::2" }, { ipAddress: "203.0.113.2" }],
    }),
    "openstack:networking/port:Port": ({ inputs }) => ({
      allFixedIps: [inputs.fixedIps[0].ipAddress ?? `10.20.${64 + (++ports >> 8)}.${ports & 255}`],
      macAddress: "fa:16:3e:00:00:01",
    }),
    "openstack:identity/applicationCredential:ApplicationCredential": () => ({ secret: CREDENTIAL_SECRET }),
    "openstack:networking/floatingIp:FloatingIp": ({ name }) => ({ address: `203.0.113.${name.length}` }),
    "openstack:loadbalancer/loadBalancer:LoadBalancer": ({ name, inputs }) => ({
      vipAddress: `10.21.0.${name.length}`,
      // Only a balancer that the stack reads has no inputs.
      vipSubnetId: inputs.vipSubnetId ?? "their-balancers",
      vipPortId: `${name}-vip-port`,
    }),
    ...Object.fromEntries(Object.keys(TYPES).map(onStackit)),
  };
};

const zones = () => ({ names: ["az1", "az2"] });
const endpoints = ["internal", "public"].map((kind) => ({
  interface: kind,
  region: "RegionOne",
  url: `https://${kind}.test/v3`,
}));

/** Keystone's answer for a cloud with these services beside itself and Nova. */
export const catalogueWith = (...types) => ({
  "openstack:identity/getAuthScope:getAuthScope": () => ({
    projectId: "project",
    serviceCatalogs: ["identity", "compute", ...types].map((type) => ({ type, endpoints })),
  }),
});

const calls = {
  "openstack:images/getImage:getImage": ({ name }) =>
    name === "missing" ? notFound() : { id: `${name}-id`, minDiskGb: 3 },
  "openstack:images/getImageIds:getImageIds": () => ({ ids: [] }),
  "openstack:compute/getFlavor:getFlavor": ({ name = "missing" }) =>
    name === "missing" ? notFound() : { id: `${name}-id`, disk: 20 },
  "openstack:compute/getAvailabilityZones:getAvailabilityZones": zones,
  "openstack:blockstorage/getAvailabilityZonesV3:getAvailabilityZonesV3": zones,
  "openstack:compute/getQuotaSetV2:getQuotaSetV2": () => ({ serverGroupMembers: 10 }),
  ...catalogueWith(),
  "openstack:networking/getNetwork:getNetwork": ({ name = "public", networkId = `${name}-id` }) => ({
    id: networkId,
    name,
    mtu: 1450,
  }),
  "openstack:networking/getSubnet:getSubnet": ({
    name,
    networkId,
    subnetId = name ? "their-balancers" : `${networkId}-subnet`,
  }) => ({
    // The provider has these words for a subnet alone.
    id: subnetId === "named" ? notFound("openstack_networking_subnet_v2") : subnetId,
    networkId: networkId ?? "their-network",
    ipVersion: 4,
    cidr: subnetId === "their-nodes" ? "10.50.0.0/24" : "10.51.0.0/27",
    gatewayIp: "10.50.0.1",
    allocationPools: [{ start: "10.50.0.100", end: "10.50.0.200" }],
  }),
  "openstack:networking/getRouter:getRouter": ({ routerId }) => ({
    id: routerId,
    externalFixedIps: [{ ipAddress: "203.0.113.77" }],
  }),
  "openstack:networking/getSecGroup:getSecGroup": ({ name }) =>
    name.endsWith("-all-nodes") ? notFound() : { id: `${name}-id` },
  "openstack:compute/getInstanceV2:getInstanceV2": () => ({ powerState: "active", flavorName: "medium" }),
  "openstack:blockstorage/getVolumeV3:getVolumeV3": () => notFound(),
  "openstack:networking/getFloatingIp:getFloatingIp": ({ address }) => ({ address, portId: "" }),
  "openstack:loadbalancer/getLoadbalancerV2:getLoadbalancerV2": () => ({ listeners: [], pools: [] }),
  "openstack:loadbalancer/getPoolV2:getPoolV2": () => ({ operatingStatus: "ONLINE" }),
  "openstack:dns/getDnsZone:getDnsZone": () => ({ id: "their-zone" }),
  "stackit:index/getImage:getImage": () => ({ minDiskSize: 3 }),
  "stackit:index/getMachineType:getMachineType": () => ({ name: "g2i.4", vcpus: 4, ram: 16384 }),
  "stackit:index/getNetwork:getNetwork": () => ({ ipv4Prefixes: ["10.50.0.0/24"], publicIp: "203.0.113.77" }),
  "stackit:index/getDnsZone:getDnsZone": () => ({ zoneId: uuidOf("theirs"), primaryNameServer: "ns.test" }),
};

export const OFFICE = "198.51.100.0/24";

export const SMALL_STACK = {
  backend: "openstack",
  image: "debian",
  allowedCidrs: [OFFICE],
  nodeGroups: {
    control: { role: "control-plane", nodes: 3, flavor: "medium" },
    workers: { role: "worker", nodes: 2, flavor: "large" },
  },
};

/** Settings that bring out every kind of resource. */
export const EVERYTHING = {
  network: { cni: "calico", podCidr: "10.244.0.0/16", icmp: [OFFICE], rules: [{ protocol: "udp" }] },
  nodeGroups: {
    control: { role: "control-plane", nodes: 1, flavor: "medium", firstAddress: "10.20.0.10", diskGiB: 20 },
    workers: {
      role: "worker",
      nodes: 1,
      flavor: "large",
      zones: ["az1"],
      dataDisks: { data: { sizeGiB: 5 } },
    },
  },
  api: { ports: [{ port: 80, group: "workers", proxyProtocol: true }] },
  bastion: { flavor: "small" },
  dns: { zone: "k.test", nameServers: ["ns.test"] },
  machines: { password: "hunter2" },
};

/** What `program` registers in the mock cloud. `lookUps` lists the questions that it asked. */
export async function inMockCloud(program, options = {}) {
  const lookUps = [];
  const recorded = Object.entries({ ...calls, ...options.calls }).map(([token, answer]) => [
    token,
    (inputs) => (lookUps.push({ token, inputs }), answer(inputs)),
  ]);
  const made = await register(program, {
    ...options,
    outputs: outputs(),
    calls: Object.fromEntries(recorded),
  });
  return {
    ...made,
    lookUps,
    /** What a security group admits, as sorted lines such as "tcp 6443 from 10.21.0.0/26". */
    admitted: (group) =>
      made
        .all("SecGroupRule")
        .map(({ inputs }) => inputs)
        .filter(
          ({ securityGroupId, direction }) => securityGroupId === `${group}-id` && direction === "ingress",
        )
        .map(({ protocol = "any", portRangeMin: min, portRangeMax: max, remoteIpPrefix, remoteGroupId }) => {
          const ports = min === undefined ? [] : [min === max ? min : `${min}-${max}`];
          return [protocol, ...ports, "from", remoteIpPrefix ?? remoteGroupId?.replace(/-id$/, "")].join(" ");
        })
        .sort(),
  };
}

/** What `index.ts` registers for `SMALL_STACK` with these settings on top. */
export function mockStack(settings = {}, options = {}) {
  // The office has no way to libvirt's default network.
  const base = settings?.backend === "libvirt" ? { ...SMALL_STACK, allowedCidrs: [] } : SMALL_STACK;
  return inMockCloud(runIndex, { ...options, settings: { ...base, ...settings } });
}

function runIndex() {
  const library = jest.requireActual("kube-foundation");
  let result;
  jest.isolateModules(() => {
    jest.doMock("kube-foundation", () => library);
    result = jest.requireActual("../../index");
  });
  return result;
}
