// Markdown in which the user's text stays text, secrets are masked, and each block has a bounded length.
import { type Phrase, say } from "./words";

const LONGEST_QUOTE = 200;
const VISIBLE_LINES = 10;
/** Masking shorter secrets would hide ordinary words and numbers. Pulumi has the same limit. */
const SHORTEST_SECRET = 3;

export class Markdown {
  private readonly secrets?: RegExp;

  constructor(secrets: string[]) {
    const patterns = secrets
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), ...secret.split("\n")])
      // A long secret is matched in pieces, as a regular expression limits the length of a literal.
      .flatMap((secret) => secret.trim().match(/.{1,4096}/gs) ?? [])
      .filter((secret) => secret.length >= SHORTEST_SECRET)
      .sort((one, other) => other.length - one.length)
      .map((secret) => secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    // Case is ignored, because the settings' checks convert names to lower case.
    if (patterns.length > 0) this.secrets = new RegExp(patterns.join("|"), "gi");
  }

  line(phrase: Phrase): string {
    return phrase.render((given) => {
      const text = this.oneLine(given) || " ";
      const ticks = ticksAround(text, 1);
      return text.includes("`") ? `${ticks} ${text} ${ticks}` : ticks + text + ticks;
    });
  }

  /** One line for a terminal, without Markdown. */
  plain(words: Phrase | string): string {
    if (typeof words === "string") return this.oneLine(words, 2 * LONGEST_QUOTE);
    return words.render((text) => this.oneLine(text)).replaceAll(/\*\*|`/g, "");
  }

  /** Renders a phrase for use between the quotes of a Mermaid label. */
  label(phrase: Phrase): string {
    return phrase.render((text) =>
      this.oneLine(text).replace(/[^a-z\d .-]/giu, (c) => `#${c.codePointAt(0)};`),
    );
  }

  /** As many items as fit in `room` characters, and how many more there are. */
  list(items: Phrase[], room: number): string {
    return this.fitting(items, room).join("\n");
  }

  /** Like `list`, with all but the first few items folded away. */
  shortList(items: Phrase[], room: number): string {
    const lines = this.fitting(items, room);
    if (lines.length <= VISIBLE_LINES + 2) return lines.join("\n");
    const rest = folded(`${items.length - VISIBLE_LINES} more`, lines.slice(VISIBLE_LINES).join("\n"));
    return `${lines.slice(0, VISIBLE_LINES).join("\n")}\n\n${rest}`;
  }

  /** A code block for a program's output. */
  block(given: string, room: number): string {
    const whole = this.masked(given.replaceAll("\r", "")).replace(/[^\P{C}\n\t]/gu, "\uFFFD");
    const text = shortened(whole.replace(/`{20,}/g, "…"), room);
    const fence = ticksAround(text, 3);
    return `${fence}text\n${text}\n${fence}`;
  }

  private fitting(items: Phrase[], room: number): string[] {
    const lines: string[] = [];
    for (const item of items) {
      const line = `- ${this.line(item)}`;
      room -= line.length + 1;
      if (room < 0) return [...lines, `- ${this.line(say`… and ${items.length - lines.length} more`)}`];
      lines.push(line);
    }
    return lines;
  }

  private oneLine(text: string, most = LONGEST_QUOTE): string {
    return shortened(this.masked(text).replace(/\s+/g, " ").replace(/\p{C}/gu, "\uFFFD"), most);
  }

  private masked(text: string): string {
    return this.secrets ? text.replace(this.secrets, "[secret]") : text;
  }
}

export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

const shortened = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}…` : text);

/** More backticks than the text has in a row. */
function ticksAround(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}
