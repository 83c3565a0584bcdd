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

/** The 2.4 series got what a reload needs to lose nothing in the first months of 2022. */
export const MENDED_2_4 = "version_atleast(2.4.17)";

/** Lines that name the ACL `name` after these sources. HAProxy reads at most 64 words in a line. */
export function sourceAcl(name: string, cidrs: string[]): Lines {
  return cidrs.length > 0 ? cidrs.map((cidr) => `acl ${name} src ${cidr}`) : `acl ${name} always_false`;
}

/** Lines that close the connections of everyone else. Without a list, there are none. */
export function admitOnly(cidrs: string[] | undefined): Lines {
  return cidrs && [sourceAcl("admitted", cidrs), "tcp-request session reject unless admitted"];
}

/** The user's own lines. Nothing else that they write can hold a space, a quote or a line end. */
export function rawLines(text = ""): Lines {
  return text.split("\n").map((line) => line.trim());
}
