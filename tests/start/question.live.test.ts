// What `npm start` does with each outcome of the summary. The drills run it on a real stack.
import { checkout, execute } from "../support/stack";

const SUMMARY = "## Destructive\n\n- **1 machine is deleted:** `dev-workers-1`.\n\n### Machines\n\n- More.";
const SCRIPT = `set -euo pipefail; source scripts/local/common.sh; source scripts/local/stack.sh
  summarize() { echo "$SUMMARY"; return "$STATUS"; }
  confirm_losses "$YES"; echo "goes on"`;

/** With an `answer`, `script` gives it a terminal. */
function confirm(STATUS, { YES = "", answer = undefined } = {}) {
  const command = answer === undefined ? ["bash", "-c", SCRIPT] : ["script", "-qec", SCRIPT, "/dev/null"];
  const env = { PATH: process.env.PATH, SHELL: "/bin/bash", SUMMARY, STATUS, YES };
  return execute(command, { cwd: checkout, env, input: `${answer ?? "yes"}\n` });
}

test("a run that destroys nothing goes on unasked", async () => {
  expect(await confirm(0)).toMatchObject({ ok: true, output: expect.not.stringContaining("deleted") });
});

test.each([
  [{ answer: " Yes" }, true],
  [{ answer: "" }, false],
  [{ answer: "no" }, false],
  [{}, false],
  [{ YES: "yes" }, true],
])("it shows what it would destroy, and with %j goes on: %s", async (user, goesOn) => {
  const { ok, output } = await confirm(3, user);
  expect(output).toContain("1 machine is deleted: dev-workers-1.");
  expect([ok, output.includes("goes on")]).toEqual([goesOn, goesOn]);
});

test("a preview that fails stops it, also with --yes", async () => {
  expect((await confirm(1, { YES: "yes" })).ok).toBe(false);
});
