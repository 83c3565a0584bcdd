import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "./stack";

export const pages = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(checkout, "docs")).map((file) => `docs/${file}`),
];

export const textOf = (page) => readFileSync(join(checkout, page), "utf8");

/** A page's code blocks in that language, each with its place. */
export function examplesIn(page, language) {
  const text = textOf(page);
  return [...text.matchAll(new RegExp(`^( *)\`\`\`${language}\\n([^]*?)^\\1\`\`\`$`, "gm"))].map((match) => ({
    place: `${page}:${text.slice(0, match.index).split("\n").length}`,
    code: match[2],
  }));
}
