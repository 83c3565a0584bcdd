// allowedCidrs on a routed network, enforced by libvirt and the kernel. A network namespace stands in for the guest.
import { spawn } from "node:child_process";
import { filterProvider } from "../../components/libvirt/virsh/filter-provider";
import { networkProvider } from "../../components/libvirt/virsh/network-provider";
import { planLibvirt } from "../../components/plan/libvirt";
import { settings } from "../../components/spec/settings";
import { eventually } from "../support/eventually";
import { client, reached, routedClient } from "../support/libvirt-clients";
import { host, lab, network } from "../support/virsh-host";

const OPEN = "10.9.0.20/8000";
const ports = ["10.9.0.20/22", "10.9.0.20/6443", OPEN];
let guest, office, home, neighbour;

function filter(allowedCidrs: string[], libvirt = {}) {
  const given = settings.parse({
    backend: "libvirt",
    clusterName: "c",
    allowedCidrs,
    network: { cidr: "10.9.0.0/24" },
    nodeGroups: { control: { role: "control-plane", nodes: 1, firstAddress: "10.9.0.20" } },
    libvirt: { mode: "route", ...libvirt },
  });
  return { ...host, name: "c", admissions: planLibvirt(given).network.admissions, intact: true };
}

beforeAll(async () => {
  await networkProvider.create({ ...network("c", 0), mode: "route" });
  const bridge = /<bridge name='(\w+)'/.exec(await lab.virsh("net-dumpxml", "c"))[1];
  const plugged = (link: string, address: string) =>
    client(lab, link, address, `link set ${link} master ${bridge}`, "10.9.0.1");
  const [program, ...args] = await plugged("guest", "10.9.0.20/24");
  const listen = "for (const port of [22, 6443, 8000]) net.createServer((it) => it.destroy()).listen(port)";
  guest = spawn(program, [...args, process.execPath, "-e", listen]);
  neighbour = await plugged("neighbour", "10.9.0.50/24");
  office = await routedClient(lab, "office", "192.0.2");
  home = await routedClient(lab, "home", "198.51.100");
  await eventually(async () => expect(await reached(home, ports)).toEqual(ports));

  await filterProvider.create(filter(["192.0.2.0/24"]));
  const owner = "<owner><name>guest</name><uuid>00000000-0000-4000-8000-000000000001</uuid></owner>";
  const port = "<portdev name='guest'/><mac address='52:54:00:00:00:20'/>";
  await lab.define(
    "nwfilter-binding-create",
    `<filterbinding>${owner}${port}<filterref filter='c'/></filterbinding>`,
  );
});
afterAll(() => guest.kill());

const reachedByEach = () => Promise.all([office, home, neighbour].map((from) => reached(from, ports)));

test("only allowedCidrs and the cluster's network reach SSH and the API", async () => {
  expect(await reachedByEach()).toEqual([ports, [OPEN], ports]);
});

test("a change holds at once, and as planned for a bridge, a neighbour is a stranger", async () => {
  await filterProvider.update("c", undefined, filter(["198.51.100.0/24"], { mode: "bridge", bridge: "br0" }));
  expect(await reachedByEach()).toEqual([[OPEN], ports, [OPEN]]);
});
