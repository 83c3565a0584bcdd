// Single values, as people write them: in any letter case, with spaces around, quoted or not.
import { z } from "zod";
import { input, isOutputOrPromise, NOT_PLAIN } from "./inputs";

/** What a reader returns for a value that deserves a more exact message than the field's own. */
export class Refusal {
  constructor(readonly fix: string) {}
}

type Reader<T> = (text: string) => T | Refusal | undefined;

interface FieldOptions {
  /** Never show the value in a message. */
  secret?: boolean;
  /** Keep spaces and line ends as they are. */
  verbatim?: boolean;
  /** In characters. */
  longest?: number;
}

/** A single value. `read` gets it as trimmed text, and returns `undefined` to refuse it with `fix`. */
export function field<T>(fix: string, read: Reader<T>, options: FieldOptions = {}) {
  const { secret = false, verbatim = false, longest = 4096 } = options;
  const attempt = (value: unknown) => {
    if (Array.isArray(value)) return new Refusal("write one value here, and not a list");
    if (!["string", "number", "boolean"].includes(typeof value)) return undefined;
    const text = String(value);
    if (text.length > longest) return new Refusal(`at most ${longest} characters fit`);
    return read(verbatim ? text : text.trim().replaceAll(/\r\n?/g, "\n"));
  };
  return z.unknown().transform((value, context) => {
    if (isOutputOrPromise(value)) return context.addIssue({ ...NOT_PLAIN });
    const result = attempt(value) ?? new Refusal(fix);
    if (!(result instanceof Refusal)) return result;
    context.addIssue({ code: "custom", message: result.fix, params: secret ? { shownAs: "a secret" } : {} });
    return z.NEVER;
  }) as unknown as z.ZodType<T, T>;
}

/** Text that matches a pattern. */
export function matching(pattern: RegExp, fix: string) {
  return field(fix, (text) => (pattern.test(text) ? text : undefined));
}

/** One line of text. `what` completes "write …". */
export function text(what: string) {
  return matching(/^[^\p{Cc}]+$/u, `write ${what}`);
}

/** Text that is never shown, given as it is or as an Output. `what` completes "write …". */
export function secret(what: string) {
  const options = { secret: true, verbatim: true };
  return input(field(`write ${what}`, (value) => (value === "" ? undefined : value), options));
}

export function integer(least: number, most: number) {
  return field(`write a whole number from ${least} to ${most}`, (value) =>
    /^\d+$/.test(value) && Number(value) >= least && Number(value) <= most ? Number(value) : undefined,
  );
}

export const port = integer(1, 65535);

export const flag = field("write true or false", (value) => {
  if (/^(true|yes|on)$/i.test(value)) return true;
  return /^(false|no|off)$/i.test(value) ? false : undefined;
});

export function choice<const Option extends string>(options: readonly Option[]) {
  return field(`write one of ${options.join(", ")}`, (value) =>
    options.find((option) => option.toLowerCase() === value.toLowerCase()),
  );
}

export const LONGEST_LABEL = 63;

const LABEL = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const isLabel = (value: string) => value.length <= LONGEST_LABEL && LABEL.test(value);

/** One part of a host name, in lower case. */
export const label = field(
  `it becomes part of host names, so write at most ${LONGEST_LABEL} letters, digits and inner hyphens`,
  (value) => (isLabel(value.toLowerCase()) ? value.toLowerCase() : undefined),
);

/** A node group's name. A host name can't hold an underscore, so a hyphen takes its place. */
export const groupName = z.preprocess(
  (given) => (typeof given === "string" ? given.replaceAll("_", "-") : given),
  label,
) as unknown as typeof label;

/** A DNS name, in lower case and without the final dot. */
export const dnsName = field("write a DNS name, such as k8s.example.org", (value) => {
  const name = value.toLowerCase().replace(/\.$/, "");
  return name.length <= 253 && name.split(".").every(isLabel) ? name : undefined;
});

/** A few words for the reader of a pull request. */
export const description = field(
  "write a few words on one line",
  (value) => (/\p{Cc}/u.test(value) ? undefined : value),
  { longest: 100 },
);
