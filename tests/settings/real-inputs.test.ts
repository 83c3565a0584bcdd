// Settings from people's real files and bug reports.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nearest } from "../../components/validation/shapes";
import { keyPair } from "../support/key-pair";
import { CONTROL, problems, read } from "../support/settings";

const folder = mkdtempSync(join(tmpdir(), "kube-foundation-inputs-"));
afterAll(() => rmSync(folder, { recursive: true }));

const refusedWith = (given, why) => expect(problems(given)).toEqual([expect.stringContaining(why)]);
const withData = (userData) => ({ nodeGroups: { control: { ...CONTROL, userData } } });
const ON_LIBVIRT = { backend: "libvirt", image: undefined };
const WITH_SSH = { allowedCidrs: "198.51.100.0/24", bastion: { flavor: "small" } };

test.each(
  [
    ...[
      ["networks"],
      ["labels"],
      ["taints"],
      ["floatingIp"],
      ["mtu"],
      ["mount"],
      ["protocol"],
      ["proxy"],
      ["userData"],
    ],
    ...[
      ["node", "nodes"],
      ["falvor", "flavor"],
      ["Tags", "tags"],
      ["cluster_name", "clusterName"],
      ["disk", "diskGiB"],
    ],
  ].map(([given, meant]) => [given, meant]),
)("the key %s is a near miss of %s", (given, meant) => {
  const known = ["nodes", "tags", "flavor", "cni", "user", "clusterName", "proxyProtocol", "type", "diskGiB"];
  expect(nearest(given, known)).toBe(meant);
});

test("resolvers keep their order, and Octavia's provider may have any name", () => {
  const given = {
    network: { nameservers: "192.168.10.53, 1.1.1.1" },
    openstack: { loadBalancerProvider: "octavia" },
  };
  expect(read(given)).toMatchObject({ ...given, network: { nameservers: ["192.168.10.53", "1.1.1.1"] } });
});

describe("SSH keys", () => {
  const keyOf = (type, ...parts) => {
    const wire = [Buffer.from(type), ...parts].flatMap((part) => [
      Buffer.from([0, 0, part.length >> 8, part.length & 255]),
      part,
    ]);
    return `${type} ${Buffer.concat(wire).toString("base64")}`;
  };
  const short = keyOf("ssh-ed25519", randomBytes(32));
  const long = () => keyOf("ssh-rsa", Buffer.from([1, 0, 1]), randomBytes(513));

  test.each([
    `from="192.0.2.10" ${short} ops@example.org`,
    `restrict,command="echo \\"a ssh-rsa b\\"",pty ${short}`,
    `cert-authority ${long()} the ssh-ca of ours`,
  ])("the key with options %# is taken as it is", (key) =>
    expect(read({ sshKeys: [key] }).sshKeys).toEqual([key]),
  );

  test("the text of an authorized_keys file is a list of keys", () => {
    const other = long();
    expect(read({ sshKeys: `# ours\r\n${short}\r\n\r\n${other}\r\n` }).sshKeys).toEqual([short, other]);
  });

  test.each([
    [short.slice(0, -6), "cut short"],
    [long().slice(0, -8), "cut short"],
    [long().replace(/.{76}/g, "$& "), "broken over several lines"],
    [`${short} jo ${short} jo`, "a second key follows"],
    [short + short, "cut short"],
    [`form="192.0.2.10" ${short}`, "would not take the options"],
    [keyOf("ssh-ed25519-cert-v01@openssh.com", randomBytes(32)), "this is a certificate"],
  ])("the damaged key %# is refused", (key, why) => refusedWith({ sshKeys: [key] }, why));

  test("a private key is refused unshown", () => {
    const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
    refusedWith({ sshKeys: key }, "is a private key");
  });

  test("too many long keys for an ingress machine are named as a cause", () => {
    const team = { sshKeys: Array.from({ length: 7 }, long), machines: { user: "ops" } };
    refusedWith({ ...WITH_SSH, ...team, ingress: { flavor: "small" } }, "It holds userData, sshKeys and");
  });
});

describe("user data", () => {
  const IGNITION = '{"ignition":{"version":"3.3.0"}}';

  test("a path gives the file's text", () => {
    const path = join(folder, "user-data.yaml");
    writeFileSync(path, Buffer.from("\uFEFF#cloud-config\npackages: [git]\n", "utf16le"));
    const settings = read({ ...withData(path), machines: { userData: path } });
    expect([settings.nodeGroups.control.userData, settings.machines.userData]).toEqual(
      Array(2).fill("#cloud-config\npackages: [git]\n"),
    );
  });

  test.each([
    ["missing.yaml", "the file missing.yaml does not exist"],
    ["#cloud-config\nruncmd:\n  - [rm, *.tmp]\n", "see line 3, and put a value that starts with * in quotes"],
    ["#cloud-config\rhostname: a\r", "remove hostname"],
    ["## template: jinja\n#cloud-config\nhostname: {{ a }}", "remove hostname"],
    ['write_files: [{ path: /a, content: "AllowUsers ops\\n" }]', "add kube-foundation to that line"],
    ["#!/bin/sh\necho AllowGroups ssh >>/etc/ssh/sshd_config", "its AllowGroups would shut the stack out"],
    ['{"ignition":{"version":"3.2.0"},}', "only strict JSON"],
    ["{'ignition':{'version':'3.2.0'}}", "only strict JSON"],
    ['{"ignition":{"version":"2.3.0"}}', "of version 3"],
    ["variant: flatcar\nversion: 1.0.0", "a Butane file"],
  ])("%j is refused", (data, why) => refusedWith(withData(data), why));

  test.each([
    IGNITION,
    "#include\nhttps://example.org/data",
    "#!/bin/sh\n# AllowUsers ops\necho 'AllowUsers ops kube-foundation'",
    "## template: jinja\n#cloud-config\n{% if a %}\nruncmd: [a]\n{% endif %}",
  ])("%j is taken", (data) => expect(problems(withData(data))).toEqual([]));

  test("what a machine can't read is refused by name", () => {
    refusedWith(
      { ...withData(IGNITION), ...ON_LIBVIRT, machines: {} },
      "is an Ignition file: machines on libvirt",
    );
    refusedWith({ machines: { userData: IGNITION } }, "these machines need cloud-init");
    refusedWith({ machines: { userData: "#include\nhttps://example.org/data" } }, "only a group's userData");
  });
});

test.each([
  [{ ...WITH_SSH, ingress: { flavor: "small", firstAddress: "192.168.9.10" } }, "no host of 10.20.0.0/16"],
  [
    { ...WITH_SSH, network: { cidr: "10.20.0.0/28" }, ingress: { flavor: "small", nodes: 5 } },
    "DHCP need 12",
  ],
  [{ bastion: { flavor: "small" }, ingress: { flavor: "small" } }, "the bastion admits nobody"],
  [{ ...WITH_SSH, ingress: { flavor: "small", routes: [{ group: ["a", "b"], port: 80 }] } }, "not a list"],
  [{ ...ON_LIBVIRT, api: { ports: [22] } }, "the balancers' own sshd has this port"],
  [{ network: { mtu: 1400, existing: { networkId: "theirs" } } }, "a network that exists keeps its MTU"],
  [{ ...ON_LIBVIRT, network: { mtu: 1400 }, libvirt: { driver: "provider" } }, "can't set a network's MTU"],
  [{ machines: { proxy: "http://jo:hunter$2@proxy.test" } }, "is a secret: write a URL such as"],
  [{ machines: { caCertificates: Object.values(keyPair(["ca.test"])).join("") } }, "it holds a private key"],
])("%j is refused", refusedWith);

test("routes that don't fit into user data are refused before any preview", () => {
  const routes = Array.from({ length: 1400 }, (_, i) => ({
    host: `${randomBytes(6).toString("hex")}.example.org`,
    group: "control",
    port: 30000 + i,
  }));
  refusedWith({ ingress: { flavor: "small", updates: "replace", routes } }, "would travel in user data");
});

test("each collision of addresses on libvirt gets a suggestion of its own", () => {
  const group = { role: "worker", nodes: 2, firstAddress: "10.20.1.1" };
  const lines = problems({
    ...ON_LIBVIRT,
    nodeGroups: { control: CONTROL, a: group, b: group, c: group, d: group },
  });
  expect(new Set(lines.map((line) => /such as (.*)/.exec(line)[1])).size).toBe(3);
});

test("a CA with spaces at its lines' ends is the same CA", () => {
  const ca = keyPair(["ca.test"]).certificate.trim();
  const openshift = { ca: ca.replaceAll("\n", "  \n") };
  expect(read({ distribution: "openshift", openshift }).openshift.ca).toBe(ca);
});

describe("install", () => {
  const installing = (kubeadm, sizes = {}) => ({
    ...ON_LIBVIRT,
    nodeGroups: { control: { ...CONTROL, ...sizes } },
    install: { version: "1.34.3", kubeadm },
  });
  const ofCluster = (text) => `kind: ClusterConfiguration\n${text}`;

  test.each([
    [ofCluster("apiServer:\n  certSANs:\n    - *.example.org"), "starts with * in quotes"],
    [
      ofCluster("apiServer: { extraArg: [] }"),
      "would ignore ClusterConfiguration.apiServer.extraArg; did you mean extraArgs?",
    ],
    [
      ofCluster("apiServer: { extraArgs: [{ name: anonymous-auth, value: 'false' }] }"),
      "remove anonymous-auth",
    ],
    [ofCluster("apiServer: { extraArgs: { --anonymous-auth: false } }"), "remove anonymous-auth"],
    [ofCluster("etcd: { local: { extraArgs: { data-dir: /a } } }"), "it is etcd.local.dataDir"],
    ["kind: JoinConfiguration\nnodeRegistration: { taints: { key: a } }", "write nodeRegistration.taints"],
  ])("%j is refused", (kubeadm, why) => refusedWith(installing(kubeadm), why));

  test("a control plane that is too small is refused, unless kubeadm is told to allow it", () => {
    const small = { cpus: 1, memoryMiB: 512 };
    expect(problems(installing(undefined, small)).join()).toMatch(/needs 2 processors.*needs 1700 MiB/);
    const allowing = "kind: InitConfiguration\nnodeRegistration: { ignorePreflightErrors: [NumCPU, Mem] }";
    expect(problems(installing(allowing, small))).toEqual([]);
  });
});
