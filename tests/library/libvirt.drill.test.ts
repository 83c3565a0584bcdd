// The packed library in a project of someone else's, through an upgrade and a move. The guests are only a boot
// sector, so the waits for them are left out.
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { LibvirtLab } from "../support/libvirt-lab";
import { checkout, succeed } from "../support/stack";

const { scripts, devDependencies, ...manifest } = JSON.parse(
  readFileSync(join(checkout, "package.json"), "utf8"),
);
const peers = ["pulumi", "random", "tls"].map(
  (name) => `@pulumi/${name}@${devDependencies[`@pulumi/${name}`]}`,
);
const WITHOUT_WAITS = ["--exclude", "**:LibvirtBoot::*", "--exclude", "**:Push::*"];

let lab: LibvirtLab;
beforeAll(async () => {
  lab = await LibvirtLab.start();
});
afterAll(() => lab.stop());

async function pack(version: string, faultOfDomains = "") {
  const folder = join(lab.folder, version);
  cpSync(join(checkout, "dist"), join(folder, "dist"), { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, version }));
  appendFileSync(join(folder, "dist/libvirt/virsh/domain-provider.js"), `\n${faultOfDomains}\n`);
  return join(folder, (await succeed(["npm", "pack", "--silent"], { cwd: folder })).trim());
}

function makeProject(folder: string) {
  const image = writeBootSector(join(lab.folder, "tiny.img"), "Hello");
  const settings = {
    clusterName: "c",
    image,
    nodeGroups: { control: { role: "control-plane", nodes: 1, memoryMiB: 128 } },
  };
  const files = {
    "package.json": "{}",
    "Pulumi.yaml": "name: kube-foundation\nruntime: { name: nodejs, options: { typescript: false } }\n",
    "index.js": `const { ClusterLogin, LibvirtCluster } = require("kube-foundation/libvirt");
      const login = new ClusterLogin("login");
      module.exports = new LibvirtCluster("cluster", { login, ...${JSON.stringify(settings)} }).outputs;`,
  };
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
}

test.each([
  ["npm", ["npm", "install", "--no-audit", "--prefer-offline"]],
  ["pnpm", ["npx", "--yes", "pnpm@9", "add"]],
])("with %s, an upgrade changes no machine, and destroy runs the new code", async (name, install) => {
  let project = join(lab.folder, name);
  makeProject(project);
  const faulty = await pack(
    "9.0.0",
    'exports.domainProvider.delete = async () => { throw new Error("old code"); };',
  );
  await succeed([...install, faulty, ...peers], { cwd: project });
  expect(existsSync(join(project, "node_modules/@pulumi/openstack"))).toBe(false);

  const stack = await lab.stack(name, {});
  const there = () => ["--cwd", project, "--stack", name, "--config-file", stack.file];
  await stack.up(...there(), ...WITHOUT_WAITS);
  const before = { machines: await lab.virsh("list"), outputs: await stack.outputs() };
  const { resources } = JSON.parse(await stack.state()).deployment;
  const code = resources.flatMap(({ inputs }) => inputs?.__provider ?? []).join();
  expect(code).toContain("kube-foundation/providers");
  expect(code).not.toMatch(/9\.0\.0|node_modules|\/tmp/);

  await succeed([...install, await pack("9.0.1")], { cwd: project });
  renameSync(project, (project += "-moved"));
  await stack.refresh(...there(), "--expect-no-changes");
  await stack.preview(...there(), ...WITHOUT_WAITS, "--expect-no-changes");
  expect({ machines: await lab.virsh("list"), outputs: await stack.outputs() }).toEqual(before);
  await stack.destroy(...there());
  expect([...(await lab.inventory()), ...lab.files()]).toEqual([]);
});
