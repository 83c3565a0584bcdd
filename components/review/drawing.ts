// A Mermaid flowchart, built box by box.
import type { Markdown } from "./markdown";
import type { Component } from "./stack";
import type { Phrase } from "./words";

export const groupKey = (cluster: string, group: string) => `group ${cluster} ${group}`;

/** The key of the box for the HAProxy machines of a component. */
export function haproxyKey({ summary: { cluster, groups = {} } }: Component): string {
  return groupKey(cluster, Object.keys(groups).find((name) => groups[name] === "balancer") ?? "");
}

/** Boxes by any key. Their ids in Mermaid's text are numbers, so that no name can be taken for a keyword. */
export class Drawing {
  readonly lines: string[] = [];
  private readonly ids = new Map<string, string>();

  constructor(private readonly markdown: Markdown) {}

  box(key: string, label: Phrase, { round = false, style = "" } = {}): string {
    if (this.ids.has(key)) return key;
    const id = `n${this.ids.size}`;
    const box = `["${this.markdown.label(label)}"]`;
    this.ids.set(key, id);
    this.lines.push(id + (round ? `(${box})` : box) + (style && `:::${style}`));
    return key;
  }

  /** Left out unless both boxes are drawn. */
  arrow(from: string, to: string, label?: Phrase): void {
    const [start, end] = [this.ids.get(from), this.ids.get(to)];
    if (start && end)
      this.lines.push(`${start} -->${label ? `|"${this.markdown.label(label)}"|` : ""} ${end}`);
  }
}
