/** A line, several, or none. */
export type Lines = string | false | undefined | Lines[];

/** Text by path. */
export type Files = Record<string, string>;

export function flatten(lines: Lines): string[] {
  return Array.isArray(lines) ? lines.flatMap(flatten) : lines ? [lines] : [];
}

export function textOf(lines: Lines): string {
  return flatten(lines)
    .map((line) => `${line}\n`)
    .join("");
}

export function section(heading: string, ...lines: Lines[]): string {
  return textOf([heading, flatten(lines).map((line) => `  ${line}`)]);
}

/** Lines that HAProxy skips unless the condition holds, such as one on its version. */
export function onlyIf(condition: string, ...lines: Lines[]): Lines {
  return [`.if ${condition}`, flatten(lines).map((line) => `  ${line}`), ".endif"];
}

/** The condition for a 2.4 release that has the fixes, from early 2022, with which a reload loses no connection. */
export const HAS_RELOAD_FIXES = "version_atleast(2.4.17)";

/** Defines the ACL `name` for these sources. Each source gets a line, as HAProxy reads at most 64 words in one. */
export function sourceAcl(name: string, cidrs: string[]): Lines {
  return cidrs.length > 0 ? cidrs.map((cidr) => `acl ${name} src ${cidr}`) : `acl ${name} always_false`;
}

/** Rejects connections from outside `cidrs`. Without a list, no line is written and everyone is admitted. */
export function admitOnly(cidrs: string[] | undefined): Lines {
  return cidrs && [sourceAcl("admitted", cidrs), "tcp-request session reject unless admitted"];
}

/**
 * The user's `raw` lines. Every other setting is validated to hold no space, quote or line end, and so needs no
 * escaping.
 */
export function rawLines(text = ""): Lines {
  return text.split("\n").map((line) => line.trim());
}
