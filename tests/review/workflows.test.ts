import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { checkout, execute } from "../support/stack";

const folder = join(checkout, ".github/workflows");
const read = (file) => parse(readFileSync(join(folder, file), "utf8"));
const mentions = (value, text) => JSON.stringify(value).includes(text);

test.each(readdirSync(folder))(
  "%s gives secrets only to environments, and no code a token that writes",
  (file) => {
    const { jobs, ...workflow } = read(file);
    expect(["pull_request_target", "secrets.", "write"].filter((text) => mentions(workflow, text))).toEqual(
      [],
    );
    expect(workflow.permissions).toBeDefined();
    for (const job of Object.values(jobs)) {
      expect(mentions(job, "secrets.")).toBe("environment" in job);
      expect(mentions(job, "actions/checkout") && mentions(job.permissions ?? {}, "write")).toBe(false);
      expect(job.steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
    }
  },
);

/** Runs a step of preview.yml as GitHub does. `programs` stand in for the real ones, and their calls are noted. */
async function runStep(job, name, programs, env, preview) {
  const cwd = mkdtempSync(join(tmpdir(), "kube-foundation-step-"));
  for (const [program, body] of Object.entries(programs)) {
    writeFileSync(join(cwd, program), `#!/bin/sh\necho ${program} "$@" >>calls\n${body}\n`, { mode: 0o755 });
  }
  if (preview) writeFileSync(join(cwd, "preview.md"), preview);
  const { run } = read("preview.yml").jobs[job].steps.find((step) => step.name?.startsWith(name));
  const variables = {
    PATH: `${cwd}:${process.env.PATH}`,
    STACK: "prod",
    GITHUB_STEP_SUMMARY: "summary",
    ...env,
  };
  const { ok } = await execute(["bash", "-e", "-c", run], { cwd, env: variables });
  const files = Object.fromEntries(
    readdirSync(cwd).map((file) => [file, readFileSync(join(cwd, file), "utf8")]),
  );
  rmSync(cwd, { recursive: true });
  return { ok, ...files };
}

describe("the preview step", () => {
  const npm = 'echo verdict; case "$*" in *"--fail-on destructive") exit 3; esac';
  const step = (MEANT, pulumi) => runStep("preview", "Preview", { npm, pulumi }, { MEANT });

  test("blocks a destructive change until it has the label", async () => {
    expect(await step("false", "true")).toMatchObject({ ok: false, "preview.md": "verdict\n" });
    expect(await step("true", "true")).toMatchObject({ ok: true, "preview.md": "verdict\n" });
  });

  test("blocks what a policy refuses, label or not, and says so", async () => {
    const said = expect.stringContaining("The policy check failed");
    expect(await step("true", "false")).toMatchObject({ ok: false, "preview.md": said });
  });
});

test.each([
  ["success", true],
  ["skipped", false],
  ["failure", false],
])("a preview that ends in %s passes the required check: %s", async (RESULT, ok) => {
  expect(await runStep("verdict", "Require", {}, { RESULT })).toMatchObject({ ok });
});

describe("the comment step", () => {
  const env = { GITHUB_REPOSITORY: "a/b", NUMBER: "7" };
  const step = (ids, preview) => runStep("comment", "Write", { gh: `printf '${ids}'` }, env, preview);

  test("writes one comment, and from then on updates it", async () => {
    expect((await step("", "verdict")).calls).toContain("POST repos/a/b/issues/7/comments");
    expect(await step("41\\n42\\n", "$(false) %s")).toMatchObject({
      calls: expect.stringContaining("PATCH repos/a/b/issues/comments/41 "),
      "comment.md": expect.stringContaining("<!-- kube-foundation preview of prod -->\n$(false) %s\n"),
    });
  });

  test("takes an old verdict down when the preview did not run", async () => {
    expect((await step("41"))["comment.md"]).toContain("The preview did not run");
  });
});
