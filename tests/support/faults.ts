// Ways to disturb a run of Pulumi, and the documented way back.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checkout, succeed } from "./stack";

/** Whether the state on disk says that a resource of this kind, such as "Instance", is being made or deleted. */
export const isAt = (stack, kind) => () => {
  const state = readFileSync(join(stack.folder, `.pulumi/stacks/kube-foundation/${stack.name}.json`), "utf8");
  const { pending_operations: pending = [] } = JSON.parse(state).checkpoint.latest ?? {};
  return pending.some(({ resource }) => resource.type.endsWith(`:${kind}`));
};

/** Starts `pulumi <verb>`, and gives it once `moment` holds. `wrapper` goes in front of the command. */
export async function runUntil(stack, [verb, ...args], moment, wrapper = []) {
  const [command, options] = stack.command([verb, "--yes", "--skip-preview", ...args]);
  const [program, ...words] = [...wrapper, ...command];
  const logFile = join(stack.folder, "interrupted.log");
  const log = openSync(logFile, "w");
  const run = spawn(program, words, { ...options, stdio: ["ignore", log, log], detached: true });
  closeSync(log);
  run.ended = once(run, "exit").then(([status]) => status);
  while (!(await moment())) {
    if (run.exitCode !== null || run.signalCode)
      throw new Error(`pulumi ${verb} ended too soon:\n${readFileSync(logFile)}`);
    await sleep(50);
  }
  return run;
}

/** Pulumi's plugins end with it. */
const IN_OWN_PID_NAMESPACE = ["unshare", "--pid", "--kill-child", "--mount-proc"];

/**
 * Kills `pulumi up` once the cloud `hasIt`, and before the state has that resource of `kind`. The engine is frozen
 * while the cloud is asked, so it can't get further however long the answer takes.
 */
export async function killOnceMade(stack, kind, hasIt) {
  const run = await runUntil(stack, ["up"], isAt(stack, kind), IN_OWN_PID_NAMESPACE);
  try {
    for (process.kill(-run.pid, "SIGSTOP"); !(await hasIt()); process.kill(-run.pid, "SIGSTOP")) {
      process.kill(-run.pid, "SIGCONT");
      await sleep(50);
    }
  } finally {
    run.kill("SIGKILL");
    await run.ended;
  }
}

export const INTERRUPTIONS = {
  /** Of Pulumi and all its plugins, as when the machine goes. */
  async "kill -9"(stack, args, moment) {
    const run = await runUntil(stack, args, moment, IN_OWN_PID_NAMESPACE);
    run.kill("SIGKILL");
    await run.ended;
  },
  async "Ctrl-C"(stack, args, moment) {
    const run = await runUntil(stack, args, moment);
    process.kill(-run.pid, "SIGINT");
    await run.ended;
  },
};

/** Runs the script that `kube-foundation recover` prints, and gives it. */
export async function recover({ name, within, folder, env }) {
  const options = { cwd: folder, env };
  const script = await succeed(
    [...within, "node", join(checkout, "dist/cli/main.js"), "recover", name],
    options,
  );
  await succeed([...within, "sh", "-c", script], options);
  return script;
}
