// `npm run preview`, `status`, `backup`, `restore` and `kubeconfig`. The stack of `npm start` has a Pulumi, a state and a libvirt of its own.
const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { join, resolve } = require("node:path");

const TAKE_A_VALUE = ["--fail-on", "--timeout", "--cluster", "--role", "--days"];

const args = process.argv.slice(2);
const checkout = join(__dirname, "..");
const isStarted = existsSync(join(checkout, ".local/state/.pulumi/stacks/kube-foundation/dev.json"));

const [command, stack, file] = args.filter(
  (word, i) => !word.startsWith("-") && !TAKE_A_VALUE.includes(args[i - 1]),
);

if (isStarted && stack === "dev" && !args.some((word) => word.startsWith("--pulumi"))) {
  // The command runs in .local, which `npm stop` deletes.
  if (["backup", "restore"].includes(command) && file) args[args.lastIndexOf(file)] = resolve(file);
  process.exitCode = spawnSync(join(__dirname, "local/run-cli"), args, { stdio: "inherit" }).status ?? 1;
} else {
  require("../dist/cli/main");
}
