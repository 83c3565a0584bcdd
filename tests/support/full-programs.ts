// Programs that between them give a value to every argument that may be an Input. `make` constructs a component.
import { libvirtOutputs, openStackOutputs } from "kube-foundation";
import { keyPair } from "./key-pair";
import { OFFICE, uuidOf } from "./mock-cloud";

const PGP_KEY = "-----BEGIN PGP PUBLIC KEY BLOCK-----\nabc\n-----END PGP PUBLIC KEY BLOCK-----";
const SSH_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`;
const shop = keyPair(["shop.test"]);

const ofLogin = {
  sshKeys: [SSH_KEY],
  machines: {
    user: "ops",
    password: "hunter2",
    packages: ["nfs-common"],
    repositories: {
      own: { type: "apt", url: "https://apt.test", key: PGP_KEY, suite: "stable", components: ["main"] },
    },
    registration: {
      code: "base",
      email: "ops@k.test",
      url: "https://rmt.test",
      products: { "caasp/4.0/x86_64": { code: "caasp" } },
    },
    timezone: "Europe/Berlin",
    ntp: ["time.test"],
    userData: "#!/bin/sh",
    proxy: { url: "http://proxy.test:3128", noProxy: [".k.test"] },
    caCertificates: [shop.certificate],
  },
};

const install = {
  version: "1.33.1",
  serviceCidr: "10.100.0.0/16",
  repository: { url: "http://apt.test/kubernetes", key: PGP_KEY },
  imageRegistry: "mirror.test",
  manifests: ["https://manifests.test/one.yaml"],
  kubeadm: "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n",
  backups: { everyHours: 2, keep: 3 },
  drainSeconds: 30,
  discardEmptyDirs: false,
  discardUnmanagedPods: true,
  forceLeave: ["c-control-9"],
  timeoutSeconds: 60,
};

const userData = "#cloud-config\nruncmd: [uptime]";
const servers = {
  image: "debian",
  flavor: "small",
  nodeFlavors: { 1: "large" },
  diskGiB: 12,
  diskType: "ssd",
};
const numbered = {
  ...servers,
  zones: ["az1", "az2"],
  tags: ["blue"],
  securityGroups: ["theirs"],
  userData,
  readyTimeoutSeconds: 200,
};

const group = {
  ...numbered,
  role: "control-plane",
  nodes: 2,
  firstAddress: "10.20.0.10",
  dataDisks: { data: { sizeGiB: 5, type: "fast", mount: "/var/lib/data" } },
  labels: { tier: "db" },
  metadata: { rack: "7" },
  cpus: 3,
  memoryMiB: 3072,
};
const stateDisk = { sizeGiB: 40, type: "fast" };

const ingress = {
  ...numbered,
  firstAddress: "10.20.0.20",
  keepBootVolume: false,
  keyPair: "ops",
  certificates: { shop },
  raw: { global: "maxconn 100", frontend: "option httplog", sections: "cache small" },
  routes: [
    {
      host: "shop.test",
      addresses: ["192.0.2.7"],
      port: 8080,
      redirectToHttps: false,
      healthCheckPath: "/healthz",
      proxyProtocol: true,
      allowedCidrs: [OFFICE],
      sticky: "cookie",
      rateLimit: { requests: 10, seconds: 5 },
      timeoutSeconds: 30,
      protocol: "http2",
      serverTls: { caCertificate: shop.certificate, name: "shop.svc" },
      raw: "retries 2",
    },
  ],
};

const ports = [
  { port: 8443, proxyProtocol: false },
  { port: 9443, proxyProtocol: true },
];
const api = {
  ports,
  healthCheck: "tls",
  monitor: { intervalSeconds: 9, timeoutSeconds: 4, healthyThreshold: 3, unhealthyThreshold: 4 },
  balancingMethod: "source-address",
  names: ["kubernetes.test"],
  proxyProtocol: false,
  flavorId: "big",
  zone: "az1",
  floatingIp: "203.0.113.9",
};
const members = ["192.0.2.1"];
const existing = {
  networkId: "their-network",
  subnetId: "their-nodes",
  loadBalancerSubnetId: "their-balancers",
  routerId: "theirs",
};
const network = {
  mtu: 1400,
  nameservers: ["192.0.2.53"],
  allocationPool: { start: "10.20.64.1", end: "10.20.99.9" },
};

const openshift = {
  ca: shop.certificate,
  bootstrapUrl: "https://files.test/bootstrap.ign",
  configServer: "api-int.k.test",
};

const rfc2136 = {
  server: "ns.test",
  port: 5353,
  zone: "test",
  keyName: "key",
  algorithm: "hmac-sha512",
  secret: "c2VjcmV0",
};

function withKubeadm(make) {
  const login = make("ClusterLogin", "login", ofLogin);
  const kubernetes = make("KubeadmCluster", "kubernetes", { ...install, login });
  const ofNetwork = {
    ...network,
    clusterName: "c",
    allowedCidrs: [OFFICE],
    podCidr: "10.244.0.0/16",
    externalNetwork: "public",
    tags: ["ours"],
  };
  const shared = { login, network: make("ClusterNetwork", "network", ofNetwork) };
  const { nodeFlavors, ...server } = servers;
  const bastion = make("Bastion", "bastion", {
    ...shared,
    ...server,
    zone: "az2",
    floatingIp: "203.0.113.8",
  });
  const groups = [make("NodeGroup", "control", { ...shared, ...group, bastion, kubernetes })];
  const balancer = make("KubeApiLoadBalancer", "api", { ...api, network: shared.network, groups });
  const own = { loadBalancer: "own", floatingIp: "203.0.113.7" };
  const tier = make("HaproxyL7Tier", "ingress", { ...shared, ...ingress, ...own, bastion });
  make("ClusterDns", "dns", {
    zone: "k.test",
    apiAddress: "192.0.2.1",
    ttl: 60,
    email: "ops@k.test",
    nameServers: ["ns.test"],
  });
  return openStackOutputs({ ...shared, groups, api: balancer, bastion, ingress: tier, kubernetes });
}

function withoutOctavia(make) {
  const login = make("ClusterLogin", "login");
  const network = make("ClusterNetwork", "network", {
    clusterName: "c",
    allowedCidrs: [OFFICE],
    directSsh: true,
  });
  const networks = { storage: { network: "their-network", subnet: "their-storage" } };
  const groups = [
    make("NodeGroup", "control", { ...servers, role: "control-plane", nodes: 1, networks, network, login }),
  ];
  const { nodeFlavors, ...server } = servers;
  const { routes, certificates, raw } = ingress;
  const pair = { ...server, mode: "virtual-ip", zones: ["az1"], readyTimeoutSeconds: 200, login };
  const api = make("KubeApiLoadBalancer", "api", {
    ...pair,
    ingress: { routes, certificates, raw },
    network,
    groups,
  });
  make("CloudProvider", "own", { network, roles: ["member"] });
  const given = { credential: { id: "a", secret: "hunter2" }, caCertificate: shop.certificate };
  return openStackOutputs({
    network,
    login,
    groups,
    api,
    cloudProvider: make("CloudProvider", "given", { network, ...given }),
  });
}

function withConstellation(make) {
  const constellation = make("Constellation", "constellation", {
    username: "nodes",
    password: "hunter2",
    userDomainName: "Ours",
  });
  const network = make("ClusterNetwork", "network", {
    clusterName: "c",
    distribution: "constellation",
    constellation,
    tags: ["ours"],
  });
  make("NodeGroup", "control", {
    ...group,
    nodes: 1,
    userData: undefined,
    dataDisks: {},
    stateDisk,
    network,
  });
}

function withOpenShift(make) {
  const network = make("ClusterNetwork", "network", {
    clusterName: "c",
    distribution: "openshift",
    existing,
  });
  const groups = ["bootstrap", "control-plane"].map((role, i) =>
    make("NodeGroup", role, {
      ...servers,
      role,
      nodes: 1,
      firstAddress: `10.50.0.1${i}`,
      openshift,
      network,
    }),
  );
  make("KubeApiLoadBalancer", "api", {
    network,
    groups,
    members,
    proxyProtocol: true,
    healthCheck: "readyz",
  });
}

function onLibvirt(make, libvirt, more = {}) {
  const login = make("ClusterLogin", "login");
  const hardware = { cpus: 2, memoryMiB: 768, diskGiB: 11, userData, readyTimeoutSeconds: 100 };
  const nodeGroups = { control: { ...group, nodes: 1, image: undefined } };
  return make("LibvirtCluster", "cluster", {
    login,
    clusterName: "c",
    network,
    nodeGroups,
    ...more,
    libvirt: {
      uri: "qemu+ssh://ops@host.test/system",
      domain: "lab.test",
      cpuMode: "host-model",
      balancer: hardware,
      ...libvirt,
    },
  });
}

function withVirsh(make) {
  const networkConfig = "version: 2\nethernets: { eth0: { addresses: ['${address}/16'] } }";
  const nodeSizes = { 1: { cpus: 5, memoryMiB: 5120 } };
  // These are OpenStack's, which a cluster on libvirt checks and leaves unused.
  const unused = {
    api: { ...api, members },
    ingress: { ...ingress, floatingIp: "203.0.113.7" },
    network: { ...network, existing },
  };
  const nodeGroups = { control: { ...group, nodes: 1, image: undefined, networkConfig, nodeSizes } };
  const own = { pool: "theirs", network: "theirs", vnc: true, autostart: false, emulate: false };
  const cluster = onLibvirt(make, own, { ...unused, nodeGroups });
  const addresses = { apiAddress: "192.0.2.1", internalApiAddress: "192.0.2.2", ingressAddress: "192.0.2.3" };
  const nodes = cluster.nodes.map(({ role, ...node }) => node);
  const dns = make("ClusterDns", "dns", { zone: "k.test", ttl: 60, rfc2136, ...addresses, nodes });
  return libvirtOutputs({ cluster, dns });
}

const onBridge = (make) =>
  onLibvirt(
    make,
    { mode: "bridge", bridge: "br0", virtualAddress: "10.20.0.2" },
    { allowedCidrs: [OFFICE], network: { ...network, cni: "calico" } },
  ).outputs;

const withPlugin = (make) =>
  onLibvirt(
    make,
    { driver: "provider", emulate: false, vnc: false, poolFolder: "/srv/pools" },
    { network: { ...network, mtu: undefined }, nodeGroups: { control: { role: "control-plane", nodes: 1 } } },
  ).outputs;

function behindExistingBalancer(make) {
  const login = make("ClusterLogin", "login");
  const network = make("ClusterNetwork", "network", {
    clusterName: "c",
    existing,
    hasNodes: false,
    directSsh: true,
    allowedCidrs: [OFFICE],
  });
  make("HaproxyL7Tier", "ingress", { ...servers, network, login, loadBalancerId: "their-balancer" });
}

function onStackit(make, more) {
  const login = make("ClusterLogin", "login");
  const own = { image: uuidOf("image"), tags: [], securityGroups: [uuidOf("theirs")] };
  const { nodeFlavors, ...server } = servers;
  const { flavorId, zone, ...ofApi } = api;
  const dns = { zone: "k.test", ttl: 60, email: "ops@k.test", nameServers: ["ns.test"] };
  return make("StackitCluster", "cluster", {
    ...{ login, clusterName: "c", image: own.image, allowedCidrs: [OFFICE] },
    stackit: { projectId: uuidOf("project"), region: "eu02", loadBalancerPlan: "p50" },
    network: { nameservers: network.nameservers },
    nodeGroups: { control: { ...group, ...own } },
    api: { ...ofApi, healthCheck: "tcp", members: ["10.20.9.9"] },
    bastion: { ...server, image: own.image, zone: "eu02-1" },
    ingress: { ...ingress, ...own, keyPair: undefined, floatingIp: "203.0.113.7" },
    dns,
    ...more?.(dns),
  }).outputs;
}

const withOpenShiftOnStackit = (make) =>
  onStackit(make, (dns) => ({
    distribution: "openshift",
    network: { existing: { networkId: uuidOf("network") } },
    nodeGroups: { control: { role: "control-plane", nodes: 1, flavor: "small" } },
    api: { proxyProtocol: true },
    ingress: undefined,
    openshift,
    dns: { ...dns, rfc2136 },
  }));

export const fullPrograms = {
  behindExistingBalancer,
  onStackit,
  withOpenShiftOnStackit,
  withKubeadm,
  withoutOctavia,
  withConstellation,
  withOpenShift,
  withVirsh,
  onBridge,
  withPlugin,
};
