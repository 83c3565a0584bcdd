import { failure, review } from "../review";
import type { PreviewJson } from "../review/preview";
import type { RiskLevel } from "../review/finding";
import { structured } from "../validation/shapes";
import { AS_JSON, jsonIn, pulumiOn } from "./programs";

const MASKED = "[secret]";

/** Runs `pulumi preview` and summarizes it. The result has no `level` if the preview failed. */
export async function preview(
  stack: string,
  program: string,
  options: string[],
): Promise<{ level?: RiskLevel; text: string }> {
  const pulumi = pulumiOn(stack, program);
  // Pulumi takes the last of a repeated option. Ours come last, so that none of the caller's can hide a step.
  const previewed = await pulumi("preview", ...options, ...AS_JSON);
  const json = jsonIn<PreviewJson>(previewed.stdout) ?? {};
  const subject = { stack, secrets: credentials() };

  const masked = Object.entries(json.config ?? {}).filter(([, text]) => text.includes(MASKED));
  if (masked.length > 0) {
    const shown = await pulumi("config", "--json", "--show-secrets", ...configFileIn(options));
    const plain = jsonIn<Record<string, { value?: string }>>(shown.stdout);
    if (!shown.ok || !plain) return { text: failure({}, shown.stderr, subject) };
    for (const [key, text] of masked) {
      subject.secrets.push(
        ...secretsIn(text === MASKED ? text : structured(text), structured(plain[key]?.value ?? "")),
      );
    }
  }

  if (!previewed.ok) return { text: failure(json, previewed.stderr, subject) };
  if (!json.steps) return { text: failure(json, `${program} printed no preview as JSON.`, subject) };
  return review(json, subject);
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
function credentials(): string[] {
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
