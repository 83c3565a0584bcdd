import { lastPartOf } from "../../components/machines/mime";
import { keyPair } from "../support/key-pair";
import { parse } from "yaml";
import { mockStack, SMALL_STACK } from "../support/mock-cloud";

const { control, workers } = SMALL_STACK.nodeGroups;
const withWorkers = (own, settings, options) =>
  mockStack({ nodeGroups: { control, workers: { ...workers, ...own } }, ...settings }, options);
const obstacles = (stack) =>
  ["workers-guard", "workers-user-data"].flatMap((name) => stack.one("Guard", name).inputs.builds.obstacles);
const awaited = (stack, server, kind) =>
  stack.awaitedBy(stack.one("Instance", server)).filter((each) => each.startsWith(kind));

describe("a node", () => {
  let stack;
  beforeAll(async () => (stack = await mockStack()));

  test("has its security groups on its port, which it lets go of before it is replaced", () => {
    const { inputs, opts } = stack.one("Instance", "workers-2");
    expect(inputs).toMatchObject({ name: "test-workers-2", networks: [{ port: "workers-2-id" }] });
    expect(inputs).not.toHaveProperty("securityGroups");
    expect(opts).toMatchObject({ deleteBeforeReplace: true, replacementTrigger: "1.1" });
    expect(stack.one("Port", "workers-2").inputs.securityGroupIds).toEqual([
      "network.nodes-id",
      "workers-id",
    ]);
  });

  test("boots from a config drive, after its way out is open", () => {
    expect(stack.one("Instance", "workers-1").inputs.configDrive).toBe(true);
    expect(awaited(stack, "workers-1", "SecGroupRule")).toEqual(
      expect.arrayContaining(
        stack
          .all("SecGroupRule")
          .filter(({ name }) => name.startsWith("network.nodes:egress"))
          .map(({ name }) => `SecGroupRule ${name}`),
      ),
    );
    expect(awaited(stack, "workers-1", "SecGroupRule")).toContain(
      "SecGroupRule network.nodes:egress-to-0.0.0.0/1",
    );
  });

  test("gets its own host key, as a secret, and no other private key", async () => {
    const { inputs, secrets } = stack.one("Instance", "workers-1");
    expect(secrets).toEqual(["userData"]);
    expect(inputs.userData.match(/BEGIN OPENSSH PRIVATE KEY/g)).toHaveLength(1);
    const { knownHosts } = await stack.result();
    const line = knownHosts.split("\n").find((each) => each.startsWith("test-workers-1,"));
    expect(line).toContain(parse(inputs.userData).ssh_keys.ed25519_public);
  });

  test("is softly kept apart from its group", () => {
    expect(stack.one("ServerGroup", "workers-soft").inputs.policies).toEqual(["soft-anti-affinity"]);
    expect(stack.one("Instance", "workers-1").inputs.schedulerHints).toEqual([{ group: "workers-soft-id" }]);
  });

  test("waits for the one before only in the control plane", () => {
    expect(awaited(stack, "control-3", "Instance")).toEqual(["Instance control-1", "Instance control-2"]);
    expect(awaited(stack, "workers-2", "Instance")).toEqual([]);
  });

  test("waits for the guards of components made after it too", () => {
    const guards = ["Guard network-guard", "Guard workers-guard", "Guard api-guard"];
    expect(awaited(stack, "control-1", "Guard")).toEqual(expect.arrayContaining(guards));
  });
});

test("the cloud is asked each question once, however many nodes there are", async () => {
  const { lookUps } = await withWorkers({ nodes: 12, flavor: "medium", zones: ["az1"] });
  expect(lookUps.map(({ token }) => token)).toEqual([...new Set(lookUps.map(({ token }) => token))]);
});

test("with a bastion, a control plane waits until the one before answers, whichever group that is in", async () => {
  const nodeGroups = { east: { ...control, nodes: 1 }, west: { ...control, nodes: 1 } };
  const stack = await mockStack({ nodeGroups, bastion: { flavor: "small" } });
  expect(awaited(stack, "west-1", "Readiness")).toEqual(["Readiness east-1"]);
  expect((await stack.result()).sshConfig).toMatch(/Host test-west-1\n( .*\n)* {2}ProxyJump test-bastion\n/);
});

test("hard anti-affinity makes servers one at a time, and none makes no server group", async () => {
  const hard = await withWorkers({ antiAffinity: "hard" });
  expect(hard.one("ServerGroup", "workers-hard").inputs.policies).toEqual(["anti-affinity"]);
  expect(awaited(hard, "workers-2", "Instance")).toEqual(["Instance workers-1"]);
  expect((await withWorkers({ antiAffinity: "none" })).all("ServerGroup")).toHaveLength(1);
});

test("zone and address follow from a node's number", async () => {
  const stack = await withWorkers({ nodes: [4, 1], zones: ["az2", "az1"], firstAddress: "10.20.0.254" });
  const place = (name) => [
    stack.one("Instance", name).inputs.availabilityZone,
    stack.one("Port", name).inputs.fixedIps[0].ipAddress,
  ];
  expect(place("workers-1")).toEqual(["az1", "10.20.0.254"]);
  expect(place("workers-4")).toEqual(["az2", "10.20.1.1"]);
});

test("a group's tags, metadata, security groups and boot volume reach its servers", async () => {
  const own = { tags: ["b"], metadata: { rack: 7 }, securityGroups: ["monitoring"], diskGiB: 40 };
  const stack = await withWorkers(own, { openstack: { tags: ["a"] } });
  const { inputs } = stack.one("Instance", "workers-1");
  expect(inputs).toMatchObject({ tags: ["a", "b"], metadata: { rack: "7" } });
  expect(inputs.blockDevices).toMatchObject([
    { uuid: "debian-id", volumeSize: 40, deleteOnTermination: true },
  ]);
  expect(inputs).not.toHaveProperty("imageId");
  expect(stack.one("Port", "workers-1").inputs.securityGroupIds).toContain("monitoring-id");
});

test("a server gets the user's cloud-init as it is written, beside the machines settings", async () => {
  const userData = "#cloud-config\r\npackages: [jq]\r\nusers: [{ name: backup }]\r\n";
  const machines = { packages: ["nfs-common"], timezone: "Europe/Berlin", password: "hunter2" };
  const { inputs } = (await withWorkers({ userData }, { machines })).one("Instance", "workers-1");
  expect(inputs.userData).toContain(userData.replaceAll("\r", ""));
  const config = parse(lastPartOf(inputs.userData));
  expect(config).toMatchObject({ packages: ["nfs-common"], timezone: "Europe/Berlin" });
  expect(config.users.map(({ name }) => name)).toEqual(["kube-foundation", "admin"]);
  expect(inputs.userData).not.toContain("hunter2");
});

test("protect covers the control plane, the data disks and the public addresses", async () => {
  const settings = { protect: true, bastion: { flavor: "small" } };
  const stack = await withWorkers({ nodes: 1, dataDisks: { data: { sizeGiB: 5 } } }, settings);
  const guarded = stack.resources
    .filter(({ opts }) => opts?.protect)
    .map(({ kind, name }) => `${kind} ${name}`);
  expect(guarded.sort()).toEqual([
    ...["FloatingIp api", "FloatingIp bastion", "Guard network-inventory-lock"],
    ...["Instance control-1", "Instance control-2", "Instance control-3"],
    "Volume workers-1.data",
  ]);
});

describe("what Nova would refuse is put before the guard", () => {
  test.each([
    [{ image: "missing" }, /image "missing" is not in Glance/],
    [{ diskGiB: 2 }, /nodeGroups.workers.diskGiB is 2, and image "debian" needs 3/],
    [{ zones: ["az9"] }, /"az9", which is not available; choose from az1, az2/],
    [{ nodes: 11 }, /nodeGroups.workers.nodes has 11, and the quota server_group_members is 10/],
  ])("%j", async (own, message) => {
    expect(obstacles(await withWorkers(own))).toEqual([expect.stringMatching(message)]);
  });

  test("but not a quota that the cloud won't tell", async () => {
    const calls = { "openstack:compute/getQuotaSetV2:getQuotaSetV2": () => Promise.reject(new Error("403")) };
    expect(obstacles(await withWorkers({ nodes: 11 }, {}, { calls }))).toEqual([]);
  });

  test("user data over 49,149 bytes, counted as bytes and not repeated", async () => {
    const talos = { distribution: "talos" };
    const fitting = `x${"é".repeat(24_574)}`;
    expect(obstacles(await withWorkers({ userData: fitting }, talos))).toEqual([]);
    const [why] = obstacles(await withWorkers({ userData: `${fitting}x` }, talos));
    expect(why).toMatch(
      /nodeGroups.workers is too large: .* 49150 bytes, and Nova takes 49149. It holds userData/,
    );
    expect(why).not.toContain("é");
  });
});

test("Talos gets its data to the byte, and its own port in the place of SSH", async () => {
  const userData = "version: v1alpha1\r\n  \n";
  const stack = await withWorkers({ userData }, { distribution: "talos", network: { directSsh: true } });
  expect(stack.one("Instance", "workers-1").inputs.userData).toBe(userData);
  expect(stack.admitted("workers")).toEqual(["tcp 50000 from 198.51.100.0/24"]);
});

test("metadata from an encrypted setting reaches the server as a secret", async () => {
  const workers = { ...SMALL_STACK.nodeGroups.workers, metadata: { licence: "hunter2" } };
  const settings = { nodeGroups: { ...SMALL_STACK.nodeGroups, workers } };
  const { inputs, secrets } = (await mockStack(settings, { encrypted: ["nodeGroups"] })).one(
    "Instance",
    "workers-1",
  );
  expect([inputs.metadata, secrets.sort()]).toEqual([
    expect.objectContaining({ ...workers.metadata, "kube-foundation:generation": "1.1" }),
    ["metadata", "userData"],
  ]);
});

test("OpenShift's nodes are pointed at their role's configuration", async () => {
  const ca = keyPair(["ca.test"]).certificate.trim();
  const stack = await mockStack({
    distribution: "openshift",
    openshift: { ca, bootstrapUrl: "https://files.test/bootstrap.ign" },
    dns: { zone: "ocp.test", nameServers: ["ns.test"] },
    nodeGroups: { control, workers, bootstrap: { ...workers, role: "bootstrap", nodes: 1 } },
  });
  const file = (name) => JSON.parse(stack.one("Instance", name).inputs.userData);
  const text = ({ source }) => Buffer.from(source.split(",")[1], "base64").toString();
  expect(["bootstrap-1", "control-1", "workers-1"].map((name) => file(name).ignition.config.merge)).toEqual([
    [{ source: "https://files.test/bootstrap.ign" }],
    [{ source: "https://api-int.ocp.test:22623/config/master" }],
    [{ source: "https://api-int.ocp.test:22623/config/worker" }],
  ]);
  expect(file("control-2").ignition.security.tls.certificateAuthorities.map(text)).toEqual([`${ca}\n`]);
  expect(text(file("control-2").storage.files[0].contents)).toBe("test-control-2\n");
  expect(stack.warnings.join()).not.toContain("will not join");
});

test("Constellation's nodes get its id, the secret's hash, their login and a state disk", async () => {
  const constellation = { username: "nodes", password: "hunter2" };
  const stateDisk = { sizeGiB: 50, type: "fast" };
  const stack = await withWorkers({ stateDisk }, { distribution: "constellation", constellation });
  const { inputs, secrets } = stack.one("Instance", "workers-1");
  expect(inputs).toMatchObject({
    name: "test-abababab-workers-1",
    tags: ["constellation-node-group-workers", "constellation-role-worker", "constellation-uid-abababab"],
    metadata: { "constellation-uid": "abababab", "constellation-init-secret-hash": "$2a$10$hash" },
    blockDevices: [{ volumeSize: 5 }, { sourceType: "blank", volumeSize: 50, volumeType: "fast" }],
  });
  expect(JSON.parse(inputs.userData)).toEqual({
    "openstack-auth-url": "https://public.test/v3",
    "openstack-username": "nodes",
    "openstack-password": "hunter2",
    "openstack-user-domain-name": "Default",
    "openstack-region-name": "RegionOne",
    "openstack-load-balancer-endpoint": stack.one("FloatingIp", "api").outputs.address,
  });
  expect(stack.one("Subnet", "network-nodes").inputs.name).toBe(stack.one("Network").inputs.name);
  expect((await stack.result()).constellation).toMatchObject({
    networkId: "network-id",
    loadBalancerSubnetId: stack.one("Subnet", "network-balancers").outputs.id,
  });
  expect(secrets.sort()).toEqual(["metadata", "userData"]);
});

test("with install, no control plane is built on a flavor that is too small for kubeadm", async () => {
  const install = { install: { version: "1.34.3" }, network: { directSsh: true, podCidr: "10.244.0.0/16" } };
  const tiny = () => ({ id: "tiny", disk: 20, vcpus: 2, ram: 1024 });
  const stack = await mockStack(install, { calls: { "openstack:compute/getFlavor:getFlavor": tiny } });
  const obstaclesOf = (group) => stack.one("Guard", `${group}-guard`).inputs.builds.sizeObstacles;
  expect(obstaclesOf("control")).toEqual({ medium: expect.stringContaining("kubeadm needs 1700 MiB") });
  expect(obstaclesOf("workers")).toEqual({});
});
