// The programs of docs/library.md, in a project outside the checkout.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeBootSector } from "./boot-sector";
import { Consumer } from "./consumer";
import { labImage, LibvirtLab } from "./libvirt-lab";
import { examplesIn } from "./manual";
import { leftovers, openstack, stackInLab } from "./openstack-lab";
import { withoutLogins } from "./stand-in-guests";

const [ON_OPENSTACK, ON_LIBVIRT, TWO_CLUSTERS] = examplesIn("docs/library.md", "ts").map(({ code }) => code);

/** `onLibvirt` and `onOpenStack` are two different sources of the package. Without `withGuests`, libvirt's are a boot sector. */
export function testLibrary({ onLibvirt, onOpenStack, withTwoClusters = false, withGuests = false }) {
  const sources = [onLibvirt, onOpenStack];
  const consumers = Object.fromEntries(sources.map((source) => [source, new Consumer()]));

  beforeAll(async () => {
    for (const source of sources) await consumers[source].start(source);
  });
  afterAll(() => Object.values(consumers).forEach((consumer) => consumer.remove()));

  test.each([onLibvirt])(
    "from %s, a cluster comes up on libvirt without the OpenStack SDK",
    async (source) => {
      const consumer = consumers[source];
      expect(existsSync(join(consumer.folder, "node_modules/@pulumi/openstack"))).toBe(false);
      const lab = await LibvirtLab.start();
      try {
        const image = withGuests ? await labImage() : writeBootSector(join(lab.folder, "idle.img"), "idle");
        const options = consumer.write(ON_LIBVIRT.replace("debian-12.qcow2", image));
        const stack = await lab.stack(
          "one",
          {},
          withGuests ? options : { ...options, env: withoutLogins(lab) },
        );
        await stack.up();
        expect(await lab.virsh("domstate", "blue-control-1")).toBe("running");
        if (withGuests)
          expect(await (await lab.sshTo(stack))("blue-control-1", "hostname")).toBe("blue-control-1");
        await stack.destroy();
        expect(await lab.inventory()).toEqual([]);
      } finally {
        await lab.stop();
      }
    },
  );

  describe("on OpenStack", () => {
    beforeAll(() => consumers[onOpenStack].addOpenStack());

    async function comesAndGoes(source, program, check) {
      const stack = await stackInLab(
        "own",
        {},
        consumers[source].write(program.replace("debian-12", "blank")),
      );
      await stack.up();
      await check(stack);
      await stack.destroy();
      stack.remove();
      expect([...(await leftovers("blue")), ...(await leftovers("green"))]).toEqual([]);
    }

    test.each([onOpenStack])("from %s, a cluster comes up", (source) =>
      comesAndGoes(source, ON_OPENSTACK, async (stack) => {
        const { cluster } = await stack.outputs();
        const members = await openstack("loadbalancer member list blue-api-6443");
        expect(members.map(({ name }) => name).sort()).toEqual(
          cluster.nodes.slice(0, 3).map(({ name }) => name),
        );
      }),
    );

    if (!withTwoClusters) return;
    test("two clusters come up, each through its provider, and a transform reaches their ports", () =>
      comesAndGoes(onOpenStack, TWO_CLUSTERS.replace("cloud: name", 'cloud: "lab"'), async (stack) => {
        const { resources } = JSON.parse(await stack.state()).deployment;
        const owners = resources
          .filter(({ type }) => type.startsWith("openstack:"))
          .map(({ urn, provider }) => `${/::(blue|green)/.exec(urn)[1]} by ${provider.split("::").at(-2)}`);
        expect([...new Set(owners)].sort()).toEqual(["blue by blue", "green by green"]);
        for (const name of ["blue", "green"]) {
          expect((await openstack(`port show ${name}-control-1`)).description).toBe("Ask the platform team");
        }
      }));
  });
}
