// Stacks on the real engine, with a stand-in for the STACKIT plugin and client. Nothing boots, and no packet leaves.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Cloud } from "./stand-in-stackit/cloud";
import { settingsOf, TestStack } from "./stack";

export const APPUIO = settingsOf("examples/Pulumi.appuio.yaml");

const WITHOUT_NETWORK = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

/** A stack and its project. `cloud` is another stack's project, to share that. */
export async function stackOnStackit(name, settings, { cloud = undefined, ...options } = {}) {
  const stack = await TestStack.create(name, settings, { within: WITHOUT_NETWORK, ...options });
  const folder = cloud?.folder ?? join(stack.folder, "project");
  mkdirSync(folder, { recursive: true });
  stack.env.STAND_IN_STACKIT = folder;
  stack.env.PATH = `${join(__dirname, "stand-in-stackit/bin")}:${stack.env.PATH}`;
  return { stack, cloud: new Cloud(folder) };
}

/** The steps that take a server, an address or data away. */
export const losses = (changes) =>
  changes.filter((change) =>
    /^(replace|delete) (Server|NetworkInterface|Volume|PublicIp|Loadbalancer) /.test(change),
  );
