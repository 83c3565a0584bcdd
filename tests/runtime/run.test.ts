import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runClient } from "../../components/cli/programs";
import { run, StartError } from "../../components/runtime/run";

const folder = mkdtempSync(join(tmpdir(), "run-"));
const notExecutable = join(folder, "virsh");
writeFileSync(notExecutable, "#!/bin/sh\n", { mode: 0o644 });
afterAll(() => rmSync(folder, { recursive: true }));

const shell = (script, options = {}) => run("sh", ["-c", script], options);

test("a program that fails gives its status and what it printed", async () => {
  expect(await shell("cat; echo bad >&2; exit 3", { input: "text" })).toEqual({
    status: 3,
    stdout: "text",
    stderr: "bad\n",
  });
});

test("a program may end without reading its input", async () => {
  expect((await shell("exit 4", { input: "x".repeat(2 ** 22) })).status).toBe(4);
});

test("a program that runs out of time has no status", async () => {
  expect((await run("sleep", ["3600"], { timeoutSeconds: 0.01 })).status).toBeNull();
});

test("a program that prints without end is stopped", async () => {
  const { status, stdout } = await run("yes", [], { maxOutputBytes: 100 });
  expect(status).not.toBe(0);
  expect(stdout).toHaveLength(100);
});

test("the locale is C, unless the caller removes the variable", async () => {
  const script = 'printf %s "${LC_ALL-unset} $MORE"';
  expect((await shell(script, { env: { MORE: "1" } })).stdout).toBe("C 1");
  expect((await shell(script, { env: { LC_ALL: undefined } })).stdout).toBe("unset ");
});

test.each([
  ["is missing", "no-such-program", [], "is not installed, or not on the PATH"],
  ["may not be executed", notExecutable, [], "could not be started: permission denied (EACCES)"],
  ["lies under a file", join(notExecutable, "x"), [], "could not be started: not a directory (ENOTDIR)"],
  ["gets too much", "true", ["x".repeat(2 ** 22)], "could not be started: argument list too long (E2BIG)"],
])("a program that %s is an error that says why", async (_, program, args, reason) => {
  const error = await run(program, args).catch((error) => error);
  expect(error).toBeInstanceOf(StartError);
  expect(error.message).toBe(`${program} ${reason}`);
});

test("the command line reports a client that can't start, or that fails without a word", async () => {
  expect(await runClient(notExecutable, [])).toEqual({
    ok: false,
    stdout: "",
    stderr: `${notExecutable} could not be started: permission denied (EACCES).`,
  });
  expect(await runClient("false", [])).toMatchObject({
    ok: false,
    stderr: "false failed, and printed nothing.",
  });
});
