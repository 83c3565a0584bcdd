// The OpenStack lab. `scripts/test-live` names its folder and stops it, so that all test files share one cloud.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkout, execute, settingsOf, succeed, TestStack } from "./stack";

const script = join(checkout, "labs/openstack-lab");
export const labFolder = process.env.OPENSTACK_LAB_DIR;
if (!labFolder) throw new Error("OPENSTACK_LAB_DIR is not set: run this through `npm run test:live`.");

function client(within) {
  return async (command, ...args) => {
    const answers = /\b(list|show|create)\b/.test(command);
    const words = [...command.split(" "), ...args, ...(answers ? ["-f", "json"] : [])];
    const output = await succeed([...within, "openstack", ...words]);
    return answers ? JSON.parse(output) : undefined;
  };
}

const LISTS = ["server", "server group", "volume", "port", "subnet", "network", "router", "security group"];

/** The cloud in `folder`, which starts with `options` when it is first needed. */
export function cloudIn(folder, ...options) {
  const labCommand = (verb, ...args) => [script, verb, folder, ...args];
  const inLab = labCommand("exec");

  async function startOpenStack() {
    if (!existsSync(join(folder, "run/keystone.pid"))) await succeed(labCommand("start", ...options));
  }

  return {
    labCommand,
    /** The start of a command that runs as the tenant, inside the lab. */
    inLab,
    startOpenStack,
    /** The `openstack` client, as in `openstack("server show", name)`. */
    openstack: client(inLab),
    openstackAsAdmin: client([...inLab, "env", "OS_USERNAME=admin", "OS_PROJECT_NAME=admin"]),

    /** Every name in the cloud starts with `name`, by which `leftovers` finds them. */
    async stackInLab(name, settings, stackOptions) {
      await startOpenStack();
      return TestStack.create(name, settings, { within: inLab, ...stackOptions });
    },

    /** Whatever in the project still mentions `name`. */
    async leftovers(name) {
      const commands = [...LISTS, "loadbalancer", "zone"].map((kind) => `${kind} list`);
      // One client for all the lists, as it takes longer to start than to answer.
      const input = [...commands, "floating ip list --long"]
        .map((command) => `${command} -f value\n`)
        .join("");
      const { stdout, stderr } = await execute([...inLab, "openstack"], { input });
      if (stderr) throw new Error(stderr);
      return stdout.split("\n").filter((row) => row.includes(` ${name}`));
    },
  };
}

/** The cloud without packets. packet-lab.ts has the other. */
export const { inLab, startOpenStack, openstack, openstackAsAdmin, stackInLab, leftovers } =
  cloudIn(labFolder);

/** The addresses or names that the lab's name server gives. */
export async function dig(name, type = "A") {
  return (await succeed([...inLab, "dig", "@127.0.0.1", "+short", name, type])).split("\n").filter(Boolean);
}

/** A stack file of the checkout, with the lab's names for the cloud and the images. */
export function labSettings(file) {
  const renamed = { image: "blank", "openstack:cloud": "lab" };
  return JSON.parse(JSON.stringify(settingsOf(file), (key, value) => renamed[key] ?? value));
}

/** Adds an image of zeros to the project. */
export function uploadImage(name) {
  const create = ["openstack", "image", "create", "--disk-format", "raw", "--container-format", "bare", name];
  return succeed([...inLab, ...create], { input: Buffer.alloc(1024) });
}
