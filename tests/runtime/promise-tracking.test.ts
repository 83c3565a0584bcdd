import { readFileSync } from "node:fs";
import { transformSync } from "@swc/core";
import { checkout, execute } from "../support/stack";

const source = readFileSync(require.resolve("../../components/runtime/promise-tracking"), "utf8");
const options = { jsc: { parser: { syntax: "typescript" } }, module: { type: "commonjs" } };

/** Declares a resource that waits for good, and prints what the SDK tracks. */
const PROGRAM = `${transformSync(source, options).code}
const pulumi = require("@pulumi/pulumi");
new pulumi.CustomResource("test:index:Stuck", "stuck", { size: new Promise(() => {}) });
const { leakCandidates } = require("@pulumi/pulumi/runtime/state").getStore();
console.log([...leakCandidates].map(sdk.promiseDebugString).join("\\n"), "limit", Error.stackTraceLimit);`;

const run = (env) =>
  execute([process.execPath, "--eval", PROGRAM], { cwd: checkout, env: { ...process.env, ...env } });

test("a resource that waits for good still fails the program, at no cost for its properties and traces", async () => {
  const { ok, stdout, stderr } = await run();
  expect([ok, stderr]).toEqual([false, expect.stringContaining("promises were still active")]);
  expect(stdout).toMatch(/resolveURN\(resource:stuck.*limit 10\n$/s);
  expect(stdout).not.toMatch(/transfer|^\s+at /m);
});

test("whoever asks Pulumi about leaked promises gets all of them, with their traces", async () => {
  const { stdout } = await run({ PULUMI_DEBUG_PROMISE_LEAKS: "1" });
  expect(stdout).toMatch(/transferProperty\(resource:stuck.*^\s+at /ms);
});
