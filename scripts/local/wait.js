// After a restart of the computer libvirt starts the machines itself, so Pulumi finds nothing to wait for.
const { spawnSync } = require("node:child_process");
const { setTimeout: sleep } = require("node:timers/promises");

const PATIENCE_SECONDS = 900;

/** Runs a command until it succeeds, and ends the process if it never does. */
exports.waitFor = async (what, [program, ...args]) => {
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  for (let attempt = 1; ; attempt++) {
    const { status, stderr } = spawnSync(program, args, { encoding: "utf8", timeout: 90_000 });
    if (status === 0) return;
    if (attempt === 1) console.error(`Waiting for ${what}`);
    if (Date.now() >= deadline) {
      console.error(`${stderr}\nerror: ${what} did not come up in ${PATIENCE_SECONDS} s.`);
      process.exit(1);
    }
    await sleep(3000);
  }
};
