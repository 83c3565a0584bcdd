import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { itemsOf } from "../support/digest";
import { labSettings, stackInLab } from "../support/openstack-lab";
import { previewOf } from "../support/review";
import { checkout, execute, settingsOf, TestStack } from "../support/stack";

let stack;
beforeAll(async () => {
  // libvirt's own stand-in for a host, though a first preview asks it nothing.
  stack = await TestStack.create("dev", {}, { env: { LIBVIRT_DEFAULT_URI: "test:///default" } });
  stack.configure({
    ...settingsOf("Pulumi.dev.yaml"),
    image: writeBootSector(join(stack.folder, "a.img"), ""),
  });
});
afterAll(() => stack.remove());

test("a first preview on libvirt", async () => {
  const { status, text } = await previewOf(stack, "--fail-on", " Destructive");
  expect(itemsOf(text)).toEqual(["No machine is replaced or deleted, and no disk is lost."]);
  expect(itemsOf(text, "Who can newly")).toEqual([
    "The libvirt host can reach the machines of `dev` on every port.",
  ]);
  expect(itemsOf(text, "Machines")).toEqual(
    ["control", "lb", "workers"].map((group) =>
      expect.stringMatching(`^Added: .dev-${group}-1., with . processors? and \\d+ MiB, on the image`),
    ),
  );
  expect(text).toMatch(/```mermaid.*<b>dev-lb<\/b><br>1 HAProxy machine.*behind NAT/s);
  expect(status).toBe(0);
});

test("a first preview on OpenStack knows who is admitted, though no id or address exists", async () => {
  const ingress = await stackInLab("first", labSettings("examples/Pulumi.ingress.yaml"));
  const { status, text } = await previewOf(ingress, "--fail-on", "disruptive");
  ingress.remove();
  expect(text).toMatch(/^## 🟢 Safe, and opens ports to everyone: `first`/);
  expect(itemsOf(text, "Who can newly")).toEqual(
    expect.arrayContaining([
      "**Everyone** (`0.0.0.0/0`) can reach the ingress at the balancer `first-api` on TCP 80 and TCP 443.",
      "`198.51.100.0/24` can reach `first-bastion` on TCP 22 (SSH).",
      "`198.51.100.0/24` can reach the balancer `first-api` on TCP 6443 (Kubernetes API).",
      "`198.51.100.0/24` can reach the route `shop.example.org/admin`.",
      "A public address leads to `first-api` and `first-bastion`.",
    ]),
  );
  expect(itemsOf(text, "Routes")).toContain(
    "Added: `shop.example.org/api` to port 30081 of `workers`, without TLS.",
  );
  expect(itemsOf(text, "Who can newly").join()).not.toMatch(/10\.2\d+\.|not known yet/);
  expect(status).toBe(0);
});

test.each([
  ["no such stack", { name: "nowhere" }, [], /no stack named 'nowhere'/],
  ["no Pulumi", {}, ["--pulumi", "no-such-program"], /no-such-program is not installed/],
  ["a program that previews nothing", {}, ["--pulumi", "true"], /true printed no preview/],
])("%s is a failure", async (_, changes, options, why) => {
  expect(await previewOf({ ...stack, ...changes }, ...options)).toEqual({
    status: 1,
    text: expect.stringMatching(why),
  });
});

test.each(["--fail-on=destructiv", "--fail-on=safe", "--fail-on=", "--failon", "second"])(
  "%s is wrong usage",
  async (option) => {
    expect(await previewOf(stack, option)).toEqual({ status: 2, text: "" });
  },
);

test("settings are checked with nothing but Node", async () => {
  const command = [process.execPath, join(checkout, "dist/cli/main.js"), "check"];
  const check = () => execute(command, { cwd: stack.folder, env: {} });
  expect(await check()).toMatchObject({ ok: true, stdout: "Pulumi.dev.yaml is in order\n" });
  stack.configure({ backend: "libvrit" });
  expect(await check()).toMatchObject({ ok: false, stderr: expect.stringContaining('backend is "libvrit"') });
});

test("a plain password is refused, also beside a value that is encrypted", async () => {
  const machines = { password: "hunter2", registration: { code: "a code" } };
  stack.configure({ ...settingsOf("Pulumi.dev.yaml"), machines }, ({ value }) => value === "a code");
  const said = await stack.refusal();
  expect(said).toMatch(/1 problem\n.*run `pulumi config set --secret --path machines.password --stack dev`/);
  expect(said).not.toContain("hunter2");
});

test("a refusal is passed on, with no risk level", async () => {
  const { status, text } = await previewOf(stack.configure({ backend: "libvrit" }));
  expect(text).toMatch(/^## ⛔ Refused.*backend is "libvrit"/s);
  expect(status).toBe(1);
});
