// Someone else's project, which installs the package and runs the programs of docs/library.md.
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { devDependencies } from "../../package.json";
import { labImage, LibvirtLab } from "./libvirt-lab";
import { examplesIn } from "./manual";
import { leftovers, openstack, stackInLab } from "./openstack-lab";
import { checkout, succeed } from "./stack";

const [ON_OPENSTACK, ON_LIBVIRT, TWO_CLUSTERS] = examplesIn("docs/library.md", "ts").map(({ code }) => code);

// With the older resolution that many Pulumi projects have, which knows no `exports`.
const TSCONFIG = {
  compilerOptions: { strict: true, target: "es2020", module: "commonjs", moduleResolution: "node" },
};

const SOURCES = {
  async tarball(folder) {
    const packed = await succeed(["npm", "pack", "--silent", "--pack-destination", folder], {
      cwd: checkout,
    });
    return join(folder, packed.trim());
  },
  // This is what has been committed.
  git: () => `git+file://${checkout}`,
};

class Consumer {
  folder = mkdtempSync(join(tmpdir(), "kube-foundation-consumer-"));

  async install(source, ...more) {
    const peers = ["@pulumi/pulumi", "@pulumi/random", "@pulumi/tls", "typescript", "@types/node", ...more];
    writeFileSync(join(this.folder, "package.json"), "{}");
    writeFileSync(join(this.folder, "tsconfig.json"), JSON.stringify(TSCONFIG));
    const packages = [
      await SOURCES[source](this.folder),
      ...peers.map((name) => `${name}@${devDependencies[name]}`),
    ];
    await succeed(["npm", "install", "--no-audit", "--prefer-offline", ...packages], { cwd: this.folder });
  }

  /** Gives the options of a stack that runs this program. */
  write(program) {
    expect(program.trim().split("\n").length).toBeLessThan(25);
    writeFileSync(join(this.folder, "index.ts"), program);
    return { program: join(this.folder, "index.ts") };
  }
}

function consumerOf(source, ...more) {
  const consumer = new Consumer();
  beforeAll(() => consumer.install(source, ...more));
  afterAll(() => rmSync(consumer.folder, { recursive: true }));
  return consumer;
}

export function testOnOpenStack(source) {
  const consumer = consumerOf(source, "@pulumi/openstack");
  const inLab = (program) => consumer.write(program.replace("debian-12", "blank"));

  async function comesAndGoes(name, program, check) {
    const stack = await stackInLab(name, {}, inLab(program));
    await stack.up();
    await check(stack);
    await stack.destroy();
    stack.remove();
    expect([...(await leftovers("blue")), ...(await leftovers("green"))]).toEqual([]);
  }

  test("the manual's program comes up on OpenStack", () =>
    comesAndGoes("one", ON_OPENSTACK, async (stack) => {
      const { cluster } = await stack.outputs();
      const members = await openstack("loadbalancer member list blue-api-6443");
      expect(members.map(({ name }) => name).sort()).toEqual(
        cluster.nodes.slice(0, 3).map(({ name }) => name),
      );
    }));

  test("two clusters come up, each through its provider, and a transform reaches their ports", () =>
    comesAndGoes("two", TWO_CLUSTERS.replace("cloud: name", 'cloud: "lab"'), async (stack) => {
      const { resources } = JSON.parse(await stack.state()).deployment;
      const owners = resources
        .filter(({ type }) => type.startsWith("openstack:"))
        .map(({ urn, provider }) => `${/::(blue|green)/.exec(urn)[1]} by ${provider.split("::").at(-2)}`);
      expect([...new Set(owners)].sort()).toEqual(["blue by blue", "green by green"]);
      for (const name of ["blue", "green"]) {
        expect((await openstack(`port show ${name}-control-1`)).description).toBe("Ask the platform team");
      }
    }));
}

export function testOnLibvirt(source) {
  const consumer = consumerOf(source);
  let lab;
  beforeAll(async () => (lab = await LibvirtLab.start()));
  afterAll(() => lab.stop());

  test("the manual's program comes up on libvirt, without the OpenStack SDK", async () => {
    expect(existsSync(join(consumer.folder, "node_modules/@pulumi/openstack"))).toBe(false);
    const program = ON_LIBVIRT.replace("debian-12.qcow2", await labImage());
    const stack = await lab.stack("one", {}, consumer.write(program));
    await stack.up();
    expect(await (await lab.sshTo(stack))("blue-control-1", "hostname")).toBe("blue-control-1");
    await stack.destroy();
    expect(await lab.inventory()).toEqual([]);
  });
}
