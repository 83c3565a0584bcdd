import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "./stack";

export const pages = ["", "docs", "labs"].flatMap((folder) =>
  readdirSync(join(checkout, folder))
    .filter((file) => file.endsWith(".md"))
    .map((file) => join(folder, file)),
);

export const textOf = (page) => readFileSync(join(checkout, page), "utf8");

/** A page's code blocks in that language, each with its place and the heading that it stands under. */
export function examplesIn(page, language) {
  const text = textOf(page);
  return [...text.matchAll(new RegExp(`^( *)\`\`\`${language}\\n([^]*?)^\\1\`\`\`$`, "gm"))].map((match) => ({
    place: `${page}:${text.slice(0, match.index).split("\n").length}`,
    heading: text
      .slice(0, match.index)
      .match(/(?<=^##+ ).*/gm)
      ?.at(-1),
    code: match[2],
  }));
}
