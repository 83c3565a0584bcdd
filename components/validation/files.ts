// Settings that may be given as the path of a file.
import { readFileSync, statSync } from "node:fs";
import { decode } from "whatwg-encoding";
import { Refusal } from "./fields";

/** Whether a value is a path, and not the text that a file would hold. */
export const isPath = (value: string) => /^(\.{0,2}\/[^\n]+|\w[\w./-]*\.\w+)$/.test(value.trim());

/** The text of a file, whose path starts from the program's folder. */
export function readGivenFile(given: string, longest: number): string | Refusal {
  const path = given.trim();
  try {
    const file = statSync(path);
    if (!file.isFile()) return new Refusal(`${path} is not a file`);
    if (file.size > longest) return new Refusal(`the file ${path} has more than ${longest} bytes`);
    return decode(readFileSync(path), "UTF-8");
  } catch (error) {
    // A misplaced secret can look like a path, so only a path with a file's ending is shown.
    const file = /\.\w{1,10}$/.test(path) ? `the file ${path}` : "the file that it names";
    const why = (error as NodeJS.ErrnoException).code === "ENOENT" ? "does not exist" : "can't be read";
    return new Refusal(
      `${file} ${why}. A path starts from the program's folder, and CI needs the file too, even if git ignores it`,
    );
  }
}
