// `npm start` and `npm stop` where no libvirt runs and nothing can be downloaded.
// Each test carries on from the one before.
import { existsSync, readFileSync, statSync } from "node:fs";
import { Clone, loginIn } from "../support/clone";
import { succeed } from "../support/stack";

let clone, first;
beforeAll(async () => {
  clone = await Clone.create();
});
afterAll(() => clone.remove());

describe("before it installs anything, npm start explains", () => {
  afterEach(async () => {
    await clone.run("git checkout --quiet Pulumi.dev.yaml");
    expect(existsSync(clone.path(".local"))).toBe(false);
  });

  test.each([
    ["an unknown option", "npm start -- --privat", "Unknown option: --privat"],
    [
      "another backend",
      "sed -i 's/: libvirt/: openstack/' Pulumi.dev.yaml; npm start",
      "backend is openstack",
    ],
    ["broken YAML", "echo 'a: [' >>Pulumi.dev.yaml; npm start", "Pulumi.dev.yaml is not valid YAML"],
    [
      "a libvirt that does not answer",
      'LIBVIRT_DEFAULT_URI="qemu+unix:///system?socket=$(mktemp -u)" npm start',
      "does not answer",
    ],
  ])("%s", async (_, line, message) => {
    const { ok, output } = await clone.attempt(line);
    expect(output).toContain(message);
    expect(ok).toBe(false);
  });
});

test("npm start builds an image, boots the machines, and prints an SSH command that works", async () => {
  first = await clone.run("npm start -- --private");
  expect(first.stderr).toMatch(/About to install:\n(.*\n)*.*a Debian 12 image(.*\n)*==> Building the image/);
  expect(first.stdout).toMatch(/dev-control-1 +control-plane +[\d.]+\n +dev-workers-1 +worker +[\d.]+/);
  expect((await clone.run(`cd / && ${loginIn(first)} hostname`)).stdout).toBe("dev-control-1\n");
});

test("the checkout stays clean, and only the user can read the passphrase", async () => {
  expect((await clone.run("git diff; git ls-files --others --exclude-standard")).stdout).toBe("");
  expect(statSync(clone.path(".local/passphrase")).mode & 0o077).toBe(0);
  expect(statSync(clone.path(".local")).mode & 0o077).toBe(0);
  expect(first.output).not.toContain(readFileSync(clone.path(".local/passphrase"), "utf8").trim());
  expect(first.output).not.toContain("PRIVATE KEY");
});

test("run again, it installs and changes nothing", async () => {
  const again = await clone.run("npm start");
  expect(again.output).toContain("No resource has changed");
  expect(again.output).not.toContain("About to install");
  expect(first.output.split("\n").length).toBeLessThan(60);
  expect(loginIn(again)).toBe(loginIn(first));
});

test(".local/env points virsh and pulumi at the stack, and a secret set there outlives an edit", async () => {
  const inShell = async (line) => (await clone.run(`. .local/env && ${line}`)).stdout;
  expect(await inShell("virsh list --name")).toContain("dev-workers-1");

  await inShell("echo -n hush | pulumi config set --secret --path machines.password");
  clone.editSettings((text) => `${text}  machines: { timezone: UTC }\n`);
  expect(JSON.parse(await inShell("pulumi config get machines"))).toEqual({
    password: "hush",
    timezone: "UTC",
  });
});

test("npm stop removes it all", async () => {
  const workFolder = clone.workFolder();
  const namespace = loginIn(first).match(/netns exec (\S+)/)[1];
  const processes = (await succeed(["ip", "netns", "pids", namespace])).trim().split("\n");
  expect(processes.length).toBeGreaterThan(3);

  await clone.run("npm stop");
  expect([workFolder, clone.path(".local"), `/run/netns/${namespace}`].filter(existsSync)).toEqual([]);
  expect(processes.filter((id) => existsSync(`/proc/${id}/ns/net`))).toEqual([]);
  expect((await clone.run("npm stop")).output).toContain("Nothing to remove");
});
