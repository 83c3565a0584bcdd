// The guests are only a boot sector, and a script answers for them. That is enough of a state to change.
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { itemsOf } from "../support/digest";
import { LibvirtLab } from "../support/libvirt-lab";
import { previewOf } from "../support/review";
import { withoutLogins } from "../support/stand-in-guests";

const tiny = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 5 };
const control = { ...tiny, role: "control-plane", nodes: 1 };
const workers = { ...tiny, role: "worker", nodes: 2, dataDisks: { data: { sizeGiB: 1 } } };

let lab: LibvirtLab;
let image: string;
beforeAll(async () => {
  lab = await LibvirtLab.start();
  image = writeBootSector(join(lab.folder, "idle.img"), "idle");
});
afterAll(() => lab.stop());

test("a change to a routed cluster", async () => {
  const base = {
    backend: "libvirt",
    image,
    network: { cni: "calico" },
    libvirt: { mode: "route", balancer: tiny },
  };
  const stack = await lab.stack(
    "routed",
    { ...base, nodeGroups: { control, workers } },
    { env: withoutLogins(lab) },
  );
  await stack.up();
  expect(await lab.inventory()).toEqual(expect.arrayContaining(["routed-control-1", "routed-workers-2"]));

  stack.configure({
    ...base,
    allowedCidrs: ["192.0.2.0/24"],
    discardDisks: ["workers-2.data"],
    nodeGroups: { control: { ...control, memoryMiB: 256 }, workers: { ...workers, nodes: 1, generation: 2 } },
    ingress: { routes: [{ host: "shop.example.org", group: "workers", port: 30080 }] },
  });
  const { status, text } = await previewOf(stack, "--fail-on", "destructive", "--", "--refresh");
  expect(itemsOf(text)).toEqual([
    "**1 machine is deleted:** `routed-workers-2`.",
    "**1 machine is replaced:** `routed-workers-1`.",
    "**1 disk is lost:** `routed-workers-2-data-data`, beside 2 boot disks.",
    "**1 machine restarts:** `routed-control-1`.",
    "`routed-workers-1` is first taken out of the load balancers' pools.",
    "**All of `workers` is down at once,** so nothing serves `shop.example.org/`.",
    "**All of `control` is down at once,** so nothing serves port 6443.",
    "The control plane of `routed` **loses its quorum** until the restart is over: 0 of 1 up at worst, 1 needed.",
  ]);
  expect(itemsOf(text, "Who can newly")).toEqual(
    expect.arrayContaining([
      expect.stringContaining("`192.0.2.0/24` can reach the machines of `routed` on TCP 22 (SSH)"),
      expect.stringMatching(/^\*\*Everyone.* the balancer `[\d.]+` on .*TCP 443/),
    ]),
  );
  expect(itemsOf(text, "Routes")).toEqual([
    "Added: `shop.example.org/` to port 30080 of `workers`, without TLS.",
    "HAProxy is brought up to date on `routed-lb-1`.",
  ]);
  expect(status).toBe(3);
  await stack.destroy();
});

test("a thousand nodes fit a comment", async () => {
  const nodeGroups = {
    control: { ...control, nodes: 3 },
    workers: { role: "worker", nodes: 997, firstAddress: "10.20.4.1" },
  };
  const stack = await lab.stack("large", {
    backend: "libvirt",
    image,
    network: { cidr: "10.20.0.0/20" },
    nodeGroups,
  });
  const { status, text } = await previewOf(stack);
  expect(itemsOf(text, "Machines")).toContainEqual(
    expect.stringMatching(/^Added: `large-workers-1` to `large-workers-997`, with /),
  );
  expect(text.length).toBeLessThan(65_536);
  expect(status).toBe(0);
});
