// The dev stack on real guests. Each test goes on from the one before.
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { balancer, control, devStack, PASSWORD, worker } from "../support/dev-stack";
import { eventually } from "../support/eventually";
import { onProviderDriver } from "../support/libvirt-lab";
import { statusOf } from "../support/review";
import { spyOn } from "../support/spy";
import { checkout, succeed } from "../support/stack";

const NETWORK_CONFIG = `version: 2
ethernets:
  eth0:
    match: { macaddress: "\${mac}" }
    set-name: eth0
    mtu: 1400
    accept-ra: false
    addresses: ["\${address}/16", 192.0.2.9/32]
    routes: [{ to: 0.0.0.0/0, via: 10.20.0.1 }]
    nameservers: { addresses: [10.20.0.1], search: [dev.internal] }`;

let lab, stack, settings, ssh, calls;
let logs = "";

beforeAll(async () => {
  ({ lab, stack, settings } = await devStack());
  Object.assign(settings.machines, {
    keyType: "ecdsa",
    userData: "#!/bin/sh\necho for all >/var/tmp/shared",
  });
  settings.api = { ...settings.api, balancingMethod: "source-address", monitor: { timeoutSeconds: 20 } };
  settings.nodeGroups.workers.networkConfig = NETWORK_CONFIG;
  settings.nodeGroups.workers.dataDisks = {
    ...settings.nodeGroups.workers.dataDisks,
    web: { sizeGiB: 1, mount: "/srv/web" },
  };
  if (!onProviderDriver) {
    settings.network = { ...settings.network, mtu: 1400 };
    settings.nodeGroups.workers.metadata = { rack: '<a b="c">&' };
  }
  stack.configure(settings);
  calls = await spyOn(stack, "ssh", "curl", "virsh");
});
afterAll(() => lab.stop());

test("a first preview lists all that `up` then makes, and `up` shows its progress", async () => {
  const planned = await stack.preview();
  expect(await lab.inventory()).toEqual([]);
  const made = await stack.up();
  logs += planned.output + made.output;
  expect(made.changes).toEqual(planned.changes);
  expect(made.output).toContain(`${control}: waiting for SSH`);
  expect((await lab.virsh("list", "--name", "--autostart")).split("\n").sort()).toEqual([
    control,
    balancer,
    worker,
  ]);
  expect(await lab.virsh("metadata", control, "urn:kube-foundation")).toMatch(
    /cluster="dev".*role="control-plane"/,
  );
  ssh = await lab.sshTo(stack);
});

test("the image was fetched and uploaded once, and a preview logs in nowhere", async () => {
  const count = (lines, pattern) => lines.filter((line) => pattern.test(line)).length;
  const ofUp = calls();
  // The provider driver leaves both to its plugin.
  const once = onProviderDriver ? 0 : 1;
  expect([count(ofUp, /^curl /), count(ofUp, /^virsh .*vol-upload .*-image-/)]).toEqual([once, once]);
  expect(count(ofUp, /^ssh /)).toBeGreaterThan(0);
  await stack.preview("--expect-no-changes");
  expect(count(calls(), /^(ssh|curl) /)).toBe(0);
});

test("the API endpoint is answered by the control plane, through an HAProxy installed at first boot", async () => {
  const { cluster } = await stack.outputs();
  expect(await eventually(() => lab.run("curl", "-ksSf", "-m", "20", cluster.apiEndpoint))).toBe(control);
  expect(await ssh(worker, `curl -ksSf ${cluster.internalApiEndpoint}`)).toBe(control);
  expect(await ssh(balancer, "cat /var/log/apt/history.log")).toMatch(/Install:.* haproxy:amd64/);
});

test("names resolve inside a guest to the addresses in the outputs", async () => {
  const { nodes } = (await stack.outputs()).cluster;
  const found = await ssh(balancer, `getent hosts ${control} ${worker}.dev.internal api | cut -d" " -f1`);
  expect(found.split("\n")).toEqual([...nodes.map(({ address }) => address), "10.20.0.2"]);
});

test("a group has its own network configuration, and its metadata stays text in the XML", async () => {
  expect(await ssh(worker, "ip -brief address show eth0")).toContain("192.0.2.9/32");
  const metadata = await lab.virsh("metadata", worker, "urn:kube-foundation");
  expect(metadata.includes('key="rack" value="&lt;a b=&quot;c&quot;&gt;&amp;"')).toBe(!onProviderDriver);
});

test("a data disk is mounted by its serial", async () => {
  expect(await ssh(worker, "lsblk -no SERIAL,FSTYPE $(findmnt -no SOURCE /srv/web)")).toMatch(/^web +ext4$/);
});

test("the machines settings took effect", async () => {
  expect(await ssh(worker, "hello; date +%Z; cat /etc/systemd/timesyncd.conf.d/*")).toMatch(
    /^Hello, world!\nJST\n.*NTP=10\.20\.0\.1\b/s,
  );
  const asAlice = ["ssh", "-F", "ssh_config", "-i", join(lab.folder, "alice-key"), "-l", "alice", worker];
  const sshd = await succeed([...lab.within, ...asAlice, "sudo sshd -T"], { cwd: stack.folder });
  expect(sshd).toContain("passwordauthentication no");

  expect(sshd.match(/^hostkey .*/gm)).toEqual(["hostkey /etc/ssh/ssh_host_ecdsa_key"]);
  const { networkMtu } = (await stack.outputs()).cluster;
  expect(networkMtu).toBe(onProviderDriver ? 1500 : 1400);
  expect(await ssh(balancer, "cat /var/tmp/shared /sys/class/net/eth0/mtu")).toBe(`for all\n${networkMtu}`);

  const logIn = (password: string) => ssh(worker, `su alice -c whoami <<'END'\n${password}\nEND`);
  expect(await logIn(PASSWORD)).toBe("alice");
  await expect(logIn("another")).rejects.toThrow("Authentication failure");
});

test("the state and the logs hold no secret, and the state no path of the checkout", async () => {
  const state = await stack.state();
  for (const secret of ["$ecret", "$6$", "PRIVATE KEY"]) expect(state + logs).not.toContain(secret);
  // Pulumi itself notes where each resource was declared.
  const { resources } = JSON.parse(state).deployment;
  expect(JSON.stringify(resources.map(({ id, inputs, outputs }) => [id, inputs, outputs]))).not.toContain(
    checkout,
  );
});

test("a second preview shows no change, also after a refresh and from another checkout", async () => {
  await stack.refresh("--expect-no-changes");
  const copy = join(lab.folder, "checkout");
  mkdirSync(copy);
  const files = ["components", "dist", "index.ts", "package.json", "Pulumi.yaml", "tsconfig.json"];
  for (const file of files) cpSync(join(checkout, file), join(copy, file), { recursive: true });
  symlinkSync(join(checkout, "node_modules"), join(copy, "node_modules"));
  await stack.preview("--expect-no-changes", "--cwd", copy, "--stack", "dev", "--config-file", stack.file);
});

test("a smaller disk, another range and another type of key are refused in preview", async () => {
  const changed = structuredClone(settings);
  changed.nodeGroups.workers.diskGiB = 3;
  expect(await stack.configure(changed).refusal()).toContain(
    "nodeGroups.workers.diskGiB can't shrink from 4 to 3 GiB",
  );
  const said = await stack.configure({ ...settings, network: { cidr: "10.30.0.0/16" } }).refusal();
  expect(said).toContain("network.cidr can't change from 10.20.0.0/16 to 10.30.0.0/16");
  const machines = { ...settings.machines, keyType: "ed25519" };
  expect(await stack.configure({ ...settings, machines }).refusal()).toContain(
    "machines.keyType can't change from ecdsa to ed25519",
  );
});

test("status finds all well, and then a machine that is paused and the server on it", async () => {
  const { healths, summaries } = await statusOf(stack.configure(settings));
  expect(healths).toMatchObject({
    Machines: "healthy",
    HAProxy: "healthy",
    Behind: "healthy",
    Drift: "healthy",
  });
  expect(summaries.Host).toMatch(/^memory: [\d.]+ of [\d.]+ GiB free, pool \S+: [\d.]+ of/);

  await lab.virsh("suspend", control);
  await eventually(async () =>
    expect(await statusOf(stack)).toMatchObject({
      exit: 3,
      problems: {
        Machines: [`${control}: paused`],
        HAProxy: [expect.stringMatching(`^${control} of port_6443 on ${balancer}: DOWN`)],
      },
    }),
  );
  await lab.virsh("resume", control);
});

test("status tells an HAProxy that is stopped from one that can't be asked", async () => {
  await ssh(balancer, "sudo systemctl stop haproxy");
  expect(await statusOf(stack)).toMatchObject({ healths: { HAProxy: "unhealthy", Drift: "attention" } });
  await lab.virsh("suspend", balancer);
  expect((await statusOf(stack, "--timeout=15")).healths.HAProxy).toBe("unknown");
  await lab.virsh("resume", balancer);
});

test("destroy leaves nothing", async () => {
  expect(lab.files()).not.toEqual([]);
  await stack.destroy();
  expect([...(await lab.inventory()), ...lab.files()]).toEqual([]);
});
