// Sentences that keep this package's words apart from the user's text, so that the user's text is never read as
// Markdown.
import { inOrder } from "./stack";

/** A value inside a phrase. A plain string is always treated as the user's text. */
export type PhrasePart = string | number | Phrase;

export class Phrase {
  constructor(
    private readonly words: readonly string[],
    private readonly parts: PhrasePart[] = [],
  ) {}

  /** `quote` escapes each piece of the user's text. */
  render(quote: (text: string) => string): string {
    const show = (part: PhrasePart) =>
      part instanceof Phrase ? part.render(quote) : typeof part === "number" ? `${part}` : quote(part);
    return String.raw({ raw: this.words }, ...this.parts.map(show));
  }
}

/** Makes a phrase from a template, as in say`${name} is deleted`. */
export const say = (words: TemplateStringsArray, ...parts: PhrasePart[]) => new Phrase(words, parts);

/** Makes a phrase of words from this package's own source, which need no escaping. */
export const ours = (words: string) => new Phrase([words]);

/** A name from a program's source, such as a type. It is not masked, even if a password happens to be a part of it. */
export const identifier = (name: string): PhrasePart =>
  /^[\w.:/-]{1,200}$/.test(name) ? ours(`\`${name}\``) : name;

export function counted(count: number, one: string, many = `${one}s`): Phrase {
  return say`${count} ${ours(count === 1 ? one : many)}`;
}

/** "a, b and c", or "a, b and 7 more". */
export function listed(parts: PhrasePart[], most = 8): Phrase {
  const shown = parts.length > most ? [...parts.slice(0, most), say`${parts.length - most} more`] : parts;
  const joints = shown.slice(1).map((_, i) => (i === shown.length - 2 ? " and " : ", "));
  return new Phrase(["", ...joints, ""], shown);
}

const NUMBERED = /(?<=-)\d+(?=$|[.-])/;

/** A name with its node's number blanked out, so that the names of one group are equal. */
export const patternOf = (name: string) => name.replace(NUMBERED, "#");

/** Names in order, with "`workers-1` to `workers-40`" for a run of three or more. */
export function named(names: string[]): Phrase {
  const next = (name: string) => name.replace(NUMBERED, (number) => `${Number(number) + 1}`);
  const ordered = names.toSorted((a, b) => inOrder(patternOf(a), patternOf(b)) || inOrder(a, b));
  const runs: string[][] = [];
  for (const name of ordered) {
    const run = runs.at(-1);
    if (run && name === next(run.at(-1) ?? "")) run.push(name);
    else runs.push([name]);
  }
  return listed(
    runs.flatMap<PhrasePart>((run) => (run.length < 3 ? run : say`${run[0] ?? ""} to ${run.at(-1) ?? ""}`)),
  );
}
