import { execFile } from "node:child_process";
import { failure, review } from "../review";
import type { Digest } from "../review/digest";
import type { Level } from "../review/verdict";
import { structured } from "../spec/shapes";

const AS_DIGEST = ["--json", "--show-sames", "--show-replacement-steps", "--suppress-outputs"];
const BLINDED = "[secret]";

/** Runs the real preview. There is no `level` if it fails. */
export async function preview(
  stack: string,
  program: string,
  options: string[],
): Promise<{ level?: Level; text: string }> {
  const pulumi = (...args: string[]) => run(program, [...args, "--non-interactive", `--stack=${stack}`]);
  // Of an option that is given twice the last one counts, so none of the caller's can hide a step.
  const previewed = await pulumi("preview", ...options, ...AS_DIGEST);
  const digest = jsonIn<Digest>(previewed.stdout) ?? {};
  const subject = { stack, secrets: credentials() };

  const blinded = Object.entries(digest.config ?? {}).filter(([, text]) => text.includes(BLINDED));
  if (blinded.length > 0) {
    const shown = await pulumi("config", "--json", "--show-secrets", ...configFileIn(options));
    const plain = jsonIn<Record<string, { value?: string }>>(shown.stdout);
    if (!shown.ok || !plain) return { text: failure({}, shown.stderr, subject) };
    for (const [key, text] of blinded) {
      subject.secrets.push(
        ...secretsIn(text === BLINDED ? text : structured(text), structured(plain[key]?.value ?? "")),
      );
    }
  }

  if (!previewed.ok) return { text: failure(digest, previewed.stderr, subject) };
  if (!digest.steps) return { text: failure(digest, `${program} printed no preview as JSON.`, subject) };
  return review(digest, subject);
}

function run(program: string, args: string[]) {
  const env = { ...process.env, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined };
  return new Promise<{ ok: boolean; stdout: string; stderr: string }>((resolve) => {
    execFile(program, args, { env, maxBuffer: Infinity }, (error, stdout, stderr) => {
      const missing = error?.code === "ENOENT" && `${program} is not installed, or not on the PATH.`;
      resolve({ ok: !error, stdout, stderr: missing || stderr || (error && !stdout ? error.message : "") });
    }).stdin?.end();
  });
}

/** A wrapper, or Pulumi itself, may print other lines before the document. */
function jsonIn<T>(printed: string): T | undefined {
  try {
    return JSON.parse(printed.slice(printed.search(/^\{/m))) as T;
  } catch {
    return undefined;
  }
}

function configFileIn(options: string[]): string[] {
  return options.filter(
    (option, i) => option.startsWith("--config-file") || options[i - 1] === "--config-file",
  );
}

/** GitHub masks these in logs, but not in comments, and an error message could repeat one. */
function credentials(): string[] {
  const names = Object.keys(process.env).filter((name) =>
    /(PASSWORD|PASSPHRASE|SECRET|TOKEN|_KEY)$/.test(name),
  );
  return names.map((name) => process.env[name] ?? "");
}

/** The values that were encrypted. A setting that need not be secret, such as a range, reaches inputs in plain. */
function secretsIn(blinded: unknown, plain: unknown): string[] {
  if (typeof plain !== "object" || plain === null) return blinded === BLINDED ? [`${plain}`] : [];
  return Object.entries(plain).flatMap(([key, value]) =>
    secretsIn(blinded === BLINDED ? blinded : (blinded as Record<string, unknown>)?.[key], value),
  );
}
