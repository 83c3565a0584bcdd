import { failure, type Review, review, type Subject } from "../review";
import { type PreviewJson, readPreview } from "../review/preview";
import { findForeignRules } from "./foreign-rules";
import { structured } from "../validation/shapes";
import { AS_JSON, jsonIn, pulumiOn } from "./programs";

const MASKED = "[secret]";

const LONGEST_CLIENT_SECONDS = 120;

export interface Previewed {
  json: PreviewJson;
  subject: Subject;
  /** What Pulumi printed beside its JSON, if the preview failed. */
  failure?: string;
}

/** Runs `pulumi preview` and summarizes it. The result has no `level` if the preview failed. */
export async function preview(
  stack: string,
  program: string,
  options: string[],
): Promise<Partial<Review> & { text: string }> {
  const { json, subject, failure: printed } = await runPreview(stack, program, options);
  if (printed !== undefined) return { text: failure(json, printed, subject) };
  const { found, isRefreshed } = readPreview(json);
  return review(
    json,
    subject,
    isRefreshed ? await findForeignRules(found, LONGEST_CLIENT_SECONDS) : undefined,
  );
}

export async function runPreview(stack: string, program: string, options: string[]): Promise<Previewed> {
  const pulumi = pulumiOn(stack, program);
  // Pulumi takes the last of a repeated option. Ours come last, so that none of the caller's can hide a step.
  const previewed = await pulumi("preview", ...options, ...AS_JSON);
  const json = jsonIn<PreviewJson>(previewed.stdout) ?? {};
  const subject = { stack, secrets: credentials() };

  const masked = Object.entries(json.config ?? {}).filter(([, text]) => text.includes(MASKED));
  if (masked.length > 0) {
    const shown = await pulumi("config", "--json", "--show-secrets", ...configFileIn(options));
    const plain = jsonIn<Record<string, { value?: string }>>(shown.stdout);
    if (!shown.ok || !plain) return { json: {}, subject, failure: shown.stderr };
    for (const [key, text] of masked) {
      subject.secrets.push(
        ...secretsIn(text === MASKED ? text : structured(text), structured(plain[key]?.value ?? "")),
      );
    }
  }

  if (!previewed.ok) return { json, subject, failure: previewed.stderr };
  return { json, subject, ...(!json.steps && { failure: `${program} printed no preview as JSON.` }) };
}

function configFileIn(options: string[]): string[] {
  return options.filter(
    (option, i) => option.startsWith("--config-file") || options[i - 1] === "--config-file",
  );
}

/**
 * The credentials in the environment. An error message could repeat one, and GitHub masks them in logs but not in
 * comments.
 */
export function credentials(): string[] {
  const names = Object.keys(process.env).filter((name) =>
    /(PASSWORD|PASSPHRASE|SECRET|TOKEN|_KEY)$/.test(name),
  );
  return names.map((name) => process.env[name] ?? "");
}

/** The plain text of each encrypted setting. It is masked too, as a user's own program may pass it on unencrypted. */
function secretsIn(masked: unknown, plain: unknown): string[] {
  if (typeof plain !== "object" || plain === null) return masked === MASKED ? [`${plain}`] : [];
  return Object.entries(plain).flatMap(([key, value]) =>
    secretsIn(masked === MASKED ? masked : (masked as Record<string, unknown>)?.[key], value),
  );
}
