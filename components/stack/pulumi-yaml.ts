// Reads a YAML file as Pulumi does, and finds what Pulumi would read differently from how it looks.
import { readFileSync, statSync } from "node:fs";
import { decode } from "whatwg-encoding";
import { isPair, isSeq, LineCounter, parseAllDocuments, visit } from "yaml";
import type { Path } from "../validation/problems";
import { isMap } from "../validation/shapes";

export class Unreadable extends Error {}

/** A value that Pulumi changes, or a document that it skips. */
export interface Misreading {
  path: Path;
  line: number;
  kind: "number" | "date" | "document";
}

// The forms that Go's YAML library, which Pulumi uses, takes for a number or a date when they have no quotes.
const NUMBER = /^[-+]?(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?|\.inf|\.nan)$/i;
const DATE = /^\d{4}-\d\d?-\d\d?([t ]\d\d?:\d\d?:\d\d?(\.\d+)?(z|[-+]\d\d:\d\d)?)?$/i;

/** Pulumi writes a number or a date out anew, so `010` becomes 8, and `24.10` becomes 24.1. */
function changedKind(text: string): Misreading["kind"] | undefined {
  if (DATE.test(text)) return "date";
  const isNumber = !text.startsWith("_") && NUMBER.test(text.replaceAll("_", ""));
  return isNumber && `${Number(text)}` !== text ? "number" : undefined;
}

export function readPulumiYaml(file: string) {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Unreadable(`There is no file ${file}.`);
  const text = decode(readFileSync(file), "UTF-8").replaceAll(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const lineOf = (offset = 0) => lineCounter.linePos(offset).line;
  const [document, ...further] = parseAllDocuments(text, { merge: true, lineCounter });
  const misreadings: Misreading[] = further
    .filter(({ contents }) => contents && contents.range[0] < contents.range[1])
    .map(({ range }) => ({ path: [], line: lineOf(range[0]), kind: "document" }));
  if (!document) return { content: {} as Record<string, unknown>, misreadings };

  // The parser's own message would quote the line, which may hold a secret.
  const invalid = (why: string) => new Unreadable(`${file} is not valid YAML: ${why}.`);
  const [error] = document.errors;
  if (error) throw invalid(`see line ${lineOf(error.pos[0])} (${error.code})`);

  visit(document, {
    Scalar(_key, node, ancestors) {
      const kind = node.type === "PLAIN" && node.tag === undefined && changedKind(node.source ?? "");
      if (!kind) return;
      const path = ancestors.flatMap((parent, depth): Path => {
        if (isSeq(parent)) return [parent.items.indexOf(ancestors[depth + 1] ?? node)];
        return isPair(parent) ? [String(parent.key)] : [];
      });
      misreadings.push({ path, line: lineOf(node.range?.[0]), kind });
    },
  });

  try {
    const content: unknown = document.toJS({ maxAliasCount: 10_000 });
    return { content: isMap(content) ? content : {}, misreadings };
  } catch {
    throw invalid("an alias has no anchor, or there are too many. Put a value that starts with * in quotes");
  }
}
