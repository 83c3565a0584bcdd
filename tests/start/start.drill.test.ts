// The other ways of `npm start`: on a libvirt that runs, and with Pulumi downloaded or built.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { Clone, loginIn } from "../support/clone";
import { eventually } from "../support/eventually";
import { labImage, LibvirtLab } from "../support/libvirt-lab";
import { succeed } from "../support/stack";
import { withoutLogins } from "../support/stand-in-guests";

/** On the lab's own loopback. */
const SITE = "http://127.0.0.1:8080";

let lab, programs, withoutPulumi;
const cleanUps = [];

beforeAll(async () => {
  lab = await LibvirtLab.start();
  programs = dirname(await succeed(["sh", "-c", "command -v pulumi"]));
  const path = process.env.PATH.split(":").filter((folder) => !existsSync(join(folder, "pulumi")));
  withoutPulumi = { PATH: path.join(":"), PULUMI_LAB_PREFIX: "/nonexistent", LIBVIRT_DEFAULT_URI: lab.uri };
});
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  await lab.stop();
});

/** Serves the lab's image and its Pulumi, under the names that their publishers use. */
async function serveDownloads() {
  const site = join(lab.folder, "site");
  mkdirSync(site);
  symlinkSync(await labImage(), join(site, "debian.qcow2"));
  const pack = (archive, ...args) =>
    succeed(["tar", "-c", "-I", "gzip -1", "-f", join(site, `${archive}.tar.gz`), ...args]);

  const engine = ["pulumi", "pulumi-language-nodejs", "pulumi-resource-pulumi-nodejs"];
  await pack("pulumi-v3.248.0-linux-x64", "-C", programs, "--transform", "s,^,pulumi/,", ...engine);
  for (const name of ["random", "tls"]) {
    const plugin = `pulumi-resource-${name}`;
    const { version } = jest.requireActual(`@pulumi/${name}/package.json`);
    writeFileSync(join(site, plugin), `#!/bin/sh\nexec ${programs}/${plugin} "$@"\n`, { mode: 0o755 });
    await pack(`${plugin}-v${version}-linux-amd64`, "-C", site, plugin);
  }

  lab.serve("python3", "-m", "http.server", "--directory", site, "--bind", "127.0.0.1", "8080");
  await eventually(() => lab.run("curl", "--silent", "--fail", SITE));
}

async function cloneWith(options) {
  const clone = await Clone.create(options);
  cleanUps.push(() => clone.remove());
  return clone;
}

test("on a libvirt that runs, it downloads Pulumi, its plugins and the image, and npm stop destroys", async () => {
  await serveDownloads();
  const env = {
    ...withoutPulumi,
    KUBE_FOUNDATION_PULUMI_RELEASES: SITE,
    KUBE_FOUNDATION_IMAGE_URL: `${SITE}/debian.qcow2`,
    PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: `.*=${SITE}`,
  };
  const clone = await cloneWith({ within: lab.within, env });
  clone.editSettings((text) => text.replace("worker, nodes: 1", "worker, nodes: 0").replaceAll("\n", "\r\n"));

  const started = await clone.run("npm start");
  expect(started.stderr).toMatch(/About to install:\n.*cloud image.*\n.*Pulumi 3.248.0 and two plugins/);
  expect(loginIn(started)).toMatch(/^ssh /);
  expect((await clone.run(`${loginIn(started)} hostname`)).stdout).toBe("dev-control-1\n");
  expect((await clone.attempt("npm start -- --private")).output).toContain("Run `npm stop` first");

  await clone.run("npm stop", { LIBVIRT_DEFAULT_URI: "" });
  expect(await lab.inventory()).toEqual([]);
  expect(existsSync(clone.path(".local"))).toBe(false);
});

test("it shows what an edit would destroy, and goes on only if the user agrees", async () => {
  const clone = await cloneWith({
    within: lab.within,
    env: { ...withoutLogins(lab), LIBVIRT_DEFAULT_URI: lab.uri },
  });
  const image = writeBootSector(join(lab.folder, "idle.img"), "idle");
  clone.editSettings(
    (text) => `${text.replaceAll("nodes: 1", "nodes: 1, memoryMiB: 128")}  image: ${image}\n`,
  );
  await clone.run("npm start");

  clone.editSettings((text) => text.replace("worker, nodes: 1", "worker, nodes: 0"));
  const { ok, output } = await clone.attempt("npm start");
  expect(output).toMatch(/1 machine is deleted: dev-workers-1.*there is no terminal/s);
  expect([ok, await lab.virsh("list", "--name")]).toEqual([false, expect.stringContaining("dev-workers-1")]);

  await clone.run("echo y | script -qec 'npm start' /dev/null");
  expect(await lab.virsh("list", "--name")).not.toContain("dev-workers-1");
  await clone.run("npm stop");
});

test("it builds Pulumi where it can't be downloaded, and that Pulumi runs the program", async () => {
  // Go and micromamba keep their settings and caches in the environment and the home folder.
  const clone = await cloneWith();
  clone.env = { ...process.env, ...clone.env, HOME: process.env.HOME, ...withoutPulumi };
  const image = await labImage();
  clone.editSettings((text) => `${text}  image: ${image}\n  nodeGroup: {}\n`);

  const { output } = await clone.attempt("npm start");
  expect(output).toMatch(/About to install:\n.*built with Go.*can't be downloaded/);
  expect(output).toMatch(/nodeGroup is unknown.*nodeGroups/);
  expect(output).toContain("The stack is not up");

  const workFolder = clone.workFolder();
  expect(existsSync(join(workFolder, "pulumi/bin/pulumi"))).toBe(true);
  await clone.run("npm stop");
  expect(existsSync(workFolder)).toBe(false);
});
