// `npm run preview` and `npm run status`. The stack of `npm start` has a Pulumi, a state and a libvirt of its own.
const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { join } = require("node:path");

const args = process.argv.slice(2);
const checkout = join(__dirname, "..");
const isStarted = existsSync(join(checkout, ".local/state/.pulumi/stacks/kube-foundation/dev.json"));

if (isStarted && args.includes("dev") && !args.some((word) => word.startsWith("--pulumi"))) {
  process.exitCode = spawnSync(join(__dirname, "local/run-cli"), args, { stdio: "inherit" }).status ?? 1;
} else {
  require("../dist/cli/main");
}
