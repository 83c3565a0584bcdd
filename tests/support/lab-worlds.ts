// A small cluster in either lab, as a `world` of edit-sequences.ts.
import { statSync } from "node:fs";
import { join } from "node:path";
import { writeBootSector } from "./boot-sector";
import { firstSettings } from "./edit-sequences";
import { eventually } from "./eventually";
import { LibvirtLab } from "./libvirt-lab";
import { openstack, stackInLab } from "./openstack-lab";
import { withoutLogins } from "./stand-in-guests";

const program = "tests/support/programs/failing.ts";

function worldOf(stack, first, own) {
  const up = (settings, failure, ...args) => {
    stack.env.FAIL_AFTER_MACHINES = failure === undefined ? "" : String((failure % 4) + 1);
    return stack.configure(settings).attempt("up", ...args);
  };
  return { stack, first, up, ...own };
}

export async function worldOnLibvirt(name, options) {
  const lab = await LibvirtLab.start();
  const tiny = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 2 };
  const image = writeBootSector(join(lab.folder, "idle.img"), "idle");
  const first = firstSettings({ backend: "libvirt", image, libvirt: { balancer: tiny } }, tiny);
  const stack = await lab.stack(name, first, { ...options, program, env: withoutLogins(lab) });
  const file = new RegExp(`/${name}-((?!lb-).+)-[0-9a-f]{8}-(?:data-)?(\\w+)\\.qcow2$`);

  return worldOf(stack, first, {
    disks() {
      const found = lab.files().flatMap((path) => {
        const [, node, disk] = file.exec(path) ?? [];
        if (!node) return [];
        const { birthtimeNs, ino } = statSync(lab.pathOf(`/var/lib/libvirt/images/${path}`), {
          bigint: true,
        });
        return [[`${node}.${disk}`, `${ino} ${birthtimeNs}`]];
      });
      return Object.fromEntries(found);
    },
    stop: (node) => lab.virsh("destroy", `${name}-${node}`).catch(() => "it was off"),
    async stopped() {
      const names = (await lab.virsh("list", "--inactive", "--name")).split("\n").filter(Boolean);
      return names.map((domain) => domain.slice(`${name}-`.length));
    },
    end: () => lab.stop(),
  });
}

export async function worldOnOpenStack(name, options) {
  const base = { backend: "openstack", image: "blank", api: { mode: "floating-ip" } };
  const first = firstSettings(
    { ...base, allowedCidrs: ["198.51.100.0/24"] },
    { flavor: "small", readyTimeoutSeconds: 1 },
  );
  const stack = await stackInLab(name, first, { ...options, program });
  const list = async (command) =>
    (await openstack(command))
      .filter(({ Name }) => Name?.startsWith(`${name}-`))
      .map((each) => ({ ...each, Name: each.Name.slice(`${name}-`.length) }));
  const stopped = async () => (await list("server list --status SHUTOFF")).map(({ Name }) => Name);

  return worldOf(stack, first, {
    async disks() {
      const [servers, volumes] = await Promise.all([list("server list"), list("volume list")]);
      return Object.fromEntries([
        ...servers.map(({ Name, ID }) => [`${Name}.boot`, ID]),
        ...volumes.map(({ Name, ID }) => [Name.replace(/-(\w+)$/, ".$1"), ID]),
      ]);
    },
    async stop(node) {
      if (!(await stopped()).includes(node)) await openstack("server stop", `${name}-${node}`);
      await eventually(async () => expect(await stopped()).toContain(node));
    },
    stopped,
    end: () => stack.attempt("destroy").finally(() => stack.remove()),
  });
}
