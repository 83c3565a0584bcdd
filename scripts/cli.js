// `npm run preview`, `status`, `backup`, `restore` and `kubeconfig`. The stack of `npm start` has a Pulumi, a state and a libvirt of its own.
const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { join, resolve } = require("node:path");
const { parseArgs } = require("node:util");
const { OPTIONS } = require("../dist/cli/options");

const args = process.argv.slice(2);
const checkout = join(__dirname, "..");
const isStarted = existsSync(join(checkout, ".local/state/.pulumi/stacks/kube-foundation/dev.json"));

const { positionals, values } = parseArgs({ args, options: OPTIONS, strict: false });
const [command, stack, file] = positionals;

if (isStarted && stack === "dev" && !values.pulumi) {
  // The command runs in .local, which `npm stop` deletes.
  if (["backup", "restore"].includes(command) && file) args[args.lastIndexOf(file)] = resolve(file);
  process.exitCode = spawnSync(join(__dirname, "local/run-cli"), args, { stdio: "inherit" }).status ?? 1;
} else {
  require("../dist/cli/main");
}
