// After a restart of the computer libvirt starts the machines itself, so Pulumi finds nothing to wait for.
const { spawnSync } = require("node:child_process");
const { poll } = require("../../dist/runtime/poll");

const TIMEOUT_SECONDS = 900;

/** Runs a command until it succeeds, and ends the process if it never does. */
exports.waitFor = async (what, [program, ...args]) => {
  const { status, stderr } = await poll(
    () => spawnSync(program, args, { encoding: "utf8", timeout: 90_000 }),
    {
      until: ({ status }) => status === 0,
      timeoutSeconds: TIMEOUT_SECONDS,
      intervalSeconds: 3,
      beforePause: (_, attempts) => attempts === 1 && console.error(`Waiting for ${what}`),
    },
  );
  if (status === 0) return;
  console.error(`${stderr}\nerror: ${what} did not come up in ${TIMEOUT_SECONDS} s.`);
  process.exit(1);
};
