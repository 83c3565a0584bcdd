// A preview as Markdown, for whoever reviews a pull request.
import { accessOf } from "./access";
import { machineChanges, recordChanges, resourceChanges, routeChanges } from "./changes";
import { type PreviewJson, readPreview } from "./preview";
import { protectionChanges, renamedGroups } from "./groups";
import { firstBootChanges } from "./first-boot";
import { machinesOf } from "./machines";
import { folded, Markdown } from "./markdown";
import { pictureOf } from "./picture";
import type { RiskLevel } from "./finding";
import { riskOf } from "./risk";
import { ours, type Phrase, say } from "./words";

/** The most characters for each part. Together they stay below GitHub's limit of 65,536 for a comment. */
const ROOM = { risk: 8000, opened: 8000, section: 4000, picture: 10_000, resources: 8000, errors: 30_000 };

const HEADLINES: Record<RiskLevel, string> = {
  safe: "🟢 Safe",
  disruptive: "🟡 Disruptive",
  destructive: "🔴 Destructive",
};

export interface Subject {
  stack: string;
  /** Texts to mask wherever they appear in the summary. */
  secrets: string[];
}

export function review(json: PreviewJson, { stack, secrets }: Subject): { level: RiskLevel; text: string } {
  const markdown = new Markdown(secrets);
  const preview = readPreview(json);
  const machines = machinesOf(preview);
  const { level, findings } = riskOf(preview, machines);
  const access = accessOf(preview);
  const picture = pictureOf(preview.after, machines, markdown);
  const warnings = messagesOf(json, "warning");

  const section = (title: string, items: Phrase[], room = ROOM.section) =>
    items.length > 0 && `### ${title}\n\n${markdown.shortList(items, room)}`;
  const fold = (title: string, items: Phrase[], room = ROOM.section) =>
    items.length > 0 && folded(title, markdown.list(items, room));
  const caveat = ours(access.opensToWorld ? ", and opens ports to everyone" : "");
  const nobody = access.openedInside.length > 0 ? say`Nobody outside the cluster.` : say`Nobody.`;

  const protection = protectionChanges(preview);
  const ofChanges = [
    markdown.list(findings, ROOM.risk),
    section("Who can newly reach what", access.opened.length > 0 ? access.opened : [nobody], ROOM.opened),
    fold("Inside the cluster", access.openedInside),
    section("Who no longer can", access.closed),
    section("Machines", [
      ...renamedGroups(preview),
      ...machineChanges(preview, machines),
      ...protection,
      ...firstBootChanges(preview),
    ]),
    section("Routes", routeChanges(preview)),
    section("DNS records", recordChanges(preview)),
  ];
  const blocks = [
    `## ${markdown.line(say`${ours(HEADLINES[level])}${caveat}: ${stack}`)}`,
    ...(preview.changes.length + protection.length > 0 ? ofChanges : ["Nothing changes."]),
    picture && picture.length <= ROOM.picture && `\`\`\`mermaid\n${picture}\n\`\`\``,
    warnings && folded("Warnings", markdown.block(warnings, ROOM.section)),
    fold("Every resource that changes", resourceChanges(preview), ROOM.resources),
  ];
  return { level, text: `${blocks.filter(Boolean).join("\n\n")}\n` };
}

/** The summary of a failed preview. That has seen only a part of the stack, so no risk level is given. */
export function failure(json: PreviewJson, stderr: string, { stack, secrets }: Subject): string {
  const markdown = new Markdown(secrets);
  const errors = [messagesOf(json, "error"), messagesOf(json, "info#err"), stderr.trim()];
  const headline = markdown.line(say`⛔ The preview failed: ${stack}`);
  return `## ${headline}\n\n${markdown.block(errors.filter(Boolean).join("\n"), ROOM.errors)}\n`;
}

function messagesOf({ diagnostics = [] }: PreviewJson, wanted: string): string {
  const messages = diagnostics
    .filter(({ severity }) => severity === wanted)
    .map(({ urn, message = "" }) => {
      const name = urn?.includes("pulumi:pulumi:Stack") ? undefined : urn?.split("::").at(-1);
      return (name ? `${name}: ` : "") + message.trim();
    });
  return [...new Set(messages)].join("\n");
}
