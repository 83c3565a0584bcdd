// The dev stack on real guests, from an image without HAProxy. Each test goes on from the one before.
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { makeAptRepository } from "../support/apt-repository";
import { client, reached, remoteUri } from "../support/libvirt-clients";
import { apiStandIn, eventually, labImage, LibvirtLab, onProviderDriver } from "../support/libvirt-lab";
import { checkout, settingsOf, succeed, type TestStack } from "../support/stack";

const PASSWORD = "it's a $ecret: #1";
const patient = { readyTimeoutSeconds: 1500 };
const GATEWAY = "10.20.0.1";
const [control, worker, balancer] = ["dev-control-1", "dev-workers-1", "dev-lb-1"] as const;

let lab: LibvirtLab;
let stack: TestStack;
let settings: ReturnType<typeof settingsOf>;
let ssh: Awaited<ReturnType<LibvirtLab["sshTo"]>>;
let logs = "";

beforeAll(async () => {
  const image = await labImage("stock");
  lab = await LibvirtLab.start();
  const served = join(lab.folder, "served");
  const key = await makeAptRepository(join(dirname(image), "stock-packages"), served);
  symlinkSync(image, join(served, "stock.qcow2"));
  lab.serve("python3", "-m", "http.server", "--directory", served, "8000");
  await succeed(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", join(lab.folder, "alice-key")]);
  const checksum = createHash("sha256").update(readFileSync(image)).digest("hex");

  settings = {
    ...settingsOf("Pulumi.dev.yaml"),
    // The provider driver checks no sum, and downloads by range requests, which this server lacks.
    image: onProviderDriver ? image : "http://127.0.0.1:8000/stock.qcow2",
    libvirt: { imageChecksum: onProviderDriver ? undefined : checksum, balancer: patient },
    sshKeys: [readFileSync(join(lab.folder, "alice-key.pub"), "utf8")],
    machines: {
      user: "alice",
      password: PASSWORD,
      repositories: { lab: { type: "apt", url: `http://${GATEWAY}:8000/`, key } },
      packages: ["hello"],
      timezone: "Asia/Tokyo",
      ntp: [GATEWAY],
    },
  };
  const small = { cpus: 1, memoryMiB: 512, ...patient };
  Object.assign(settings.nodeGroups.control, small, { userData: `#cloud-config\n${stringify(apiStandIn)}` });
  Object.assign(settings.nodeGroups.workers, small, { diskGiB: 4, dataDisks: { state: { sizeGiB: 1 } } });
  stack = await lab.stack("dev", settings);
});
afterAll(() => lab.stop());

const runningAs = (...domains: string[]) => Promise.all(domains.map((name) => lab.virsh("domid", name)));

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

test("the machines settings took effect", async () => {
  expect(await ssh(worker, "hello; date +%Z; cat /etc/systemd/timesyncd.conf.d/*")).toMatch(
    /^Hello, world!\nJST\n.*NTP=10\.20\.0\.1\b/s,
  );
  const asAlice = ["ssh", "-F", "ssh_config", "-i", join(lab.folder, "alice-key"), "-l", "alice", worker];
  const sshd = await succeed([...lab.within, ...asAlice, "sudo sshd -T"], { cwd: stack.folder });
  expect(sshd).toContain("passwordauthentication no");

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

test("a smaller disk and another range are refused in preview", async () => {
  const changed = structuredClone(settings);
  changed.nodeGroups.workers.diskGiB = 3;
  const said = await stack.configure({ ...changed, network: { cidr: "10.30.0.0/16" } }).refusal();
  expect(said).toContain("nodeGroups.workers.diskGiB can't shrink from 4 to 3 GiB");
  expect(said).toContain("network.cidr can't change from 10.20.0.0/16 to 10.30.0.0/16");
});

test("the same host is reached by qemu+ssh, from a computer that has no route to the guests", async () => {
  const before = await runningAs(control, worker, balancer);
  stack.within = await client(lab, "laptop", "203.0.113.2/24", "address add 203.0.113.1/24 dev laptop");
  settings.libvirt.uri = await remoteUri(lab, "203.0.113.1");
  await stack.configure(settings).up();

  ssh = await lab.sshTo(stack, stack.within);
  expect(await reached(stack.within, ["10.20.0.3/22"])).toEqual([]);
  expect(await ssh(balancer, "hostname")).toBe(balancer);
  expect(await runningAs(control, worker, balancer)).toEqual(before);
});

test("memory, processors and disks grow with the data in place, and a new image touches no machine", async () => {
  const dataDisk = "/dev/disk/by-id/virtio-state";
  await ssh(worker, `echo kept >file; echo kept | sudo dd of=${dataDisk} conv=fsync`);
  const untouched = await runningAs(control, balancer);

  settings.image = join(lab.folder, "served/stock.qcow2");
  Object.assign(settings.nodeGroups.workers, {
    cpus: 2,
    memoryMiB: 768,
    diskGiB: 6,
    dataDisks: { state: { sizeGiB: 2 } },
  });
  settings.nodeGroups.control.diskGiB = 22;
  const { changes } = await stack.configure(settings).up();

  expect(changes.filter((change) => change.startsWith("replace"))).toEqual([]);
  expect(await runningAs(control, balancer)).toEqual(untouched);
  const report = `cat file; sudo head -1 ${dataDisk}; nproc; lsblk -dno SIZE ${dataDisk}`;
  expect((await ssh(worker, report)).split(/\s+/)).toEqual(["kept", "kept", "2", "2G"]);
  expect(Number(await ssh(worker, "awk '/MemTotal/ { print $2 }' /proc/meminfo"))).toBeGreaterThan(
    512 * 1024,
  );
  const rootGiB = async (machine: string) => parseInt(await ssh(machine, "df -BG --output=size / | tail -1"));
  expect([await rootGiB(worker), await rootGiB(control)]).toEqual([6, 22]);
});

test("a deleted domain is seen by refresh, and comes back with its disk", async () => {
  await ssh(worker, "sync");
  await lab.virsh("destroy", worker);
  await lab.virsh("undefine", worker);
  expect((await stack.up("--refresh")).changes).toContain("create LibvirtDomain cluster-workers-1");
  expect(await ssh(worker, "cat file")).toBe("kept");
});

test("destroy leaves nothing", async () => {
  expect(lab.files()).not.toEqual([]);
  await stack.destroy();
  expect([...(await lab.inventory()), ...lab.files()]).toEqual([]);
});
