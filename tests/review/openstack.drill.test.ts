import { itemsOf } from "../support/digest";
import { labSettings, stackInLab } from "../support/openstack-lab";
import { previewOf } from "../support/review";

const control = { role: "control-plane", nodes: 1, flavor: "small" };
const workers = { role: "worker", nodes: 1, flavor: "small", dataDisks: { data: { sizeGiB: 1 } } };
const { bastion, ...prod } = labSettings("Pulumi.prod.yaml");
const settings = {
  ...prod,
  api: { mode: "floating-ip" },
  nodeGroups: { control, workers },
  dns: { zone: "reviewed.example.org" },
};

let stack;
beforeAll(async () => {
  stack = await stackInLab("reviewed", settings, { refreshes: true });
  await stack.up();
});
afterAll(async () => {
  await stack.destroy();
  stack.remove();
});

test("nothing changes, and the picture leads from the public address to the nodes", async () => {
  const { status, text } = await previewOf(stack, "--fail-on", "disruptive");
  expect(text).toMatch(/^## 🟢 Safe: `reviewed`\n\nNothing changes.\n\n```mermaid/);
  expect(text).toMatch(/(n\d)\["<b>reviewed-control<.*(n\d)\(\["[\d.]+<br>public.*\2 -->\|"6443"\| \1/s);
  expect(status).toBe(0);
});

test("a destructive change is told in the cluster's words, without secrets, and blocks", async () => {
  stack.configure({
    ...settings,
    allowedCidrs: ["198.51.100.0/25", "192.0.2.64/26"],
    machines: { user: "admin", password: "hunter2" },
    discardDisks: ["control.boot", "workers-1.data"],
    nodeGroups: { control: { ...control, generation: 2 }, workers: { ...workers, nodes: [2] } },
  });
  const { status, text } = await previewOf(stack, "--fail-on", "destructive");

  expect(itemsOf(text)).toEqual([
    "**1 machine is deleted:** `reviewed-workers-1`.",
    "**1 machine is replaced:** `reviewed-control-1`.",
    "**1 disk is lost:** `reviewed-workers-1-data`, beside 2 boot disks.",
    "**All of `control` is down at once,** so nothing serves port 6443.",
    expect.stringContaining("`reviewed` **loses its quorum**: 0 of 1 up at worst"),
  ]);
  expect(itemsOf(text, "Who can newly")).toEqual([
    "`192.0.2.64/26` can reach `reviewed-control` on TCP 6443 (Kubernetes API).",
  ]);
  expect(itemsOf(text, "DNS")).toEqual([
    expect.stringMatching(/^Removed: `reviewed-workers-1.reviewed.example.org`/),
    expect.stringMatching(/^Added: `reviewed-workers-2.reviewed.example.org`/),
  ]);
  expect(text).not.toMatch(/hunter2|urn:|PRIVATE/);
  expect(status).toBe(3);
});
