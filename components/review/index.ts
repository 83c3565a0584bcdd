// A preview as Markdown, for whoever reviews a pull request.
import { accessOf } from "./access";
import { recordChanges, resourceChanges } from "./changes";
import { type CloudFindings, driftOf } from "./drift";
import { type PreviewJson, readPreview } from "./preview";
import { protectionChanges, renamedGroups } from "./groups";
import { machineChanges } from "./machine-changes";
import { machinesOf } from "./machines";
import { refusalsIn } from "./refusals";
import { routeChanges } from "./route-changes";
import { settingChanges, settingLines } from "./settings";
import { folded, Markdown } from "./markdown";
import { pictureOf } from "./picture";
import type { RiskLevel } from "./finding";
import { riskOf } from "./risk";
import { listed, ours, type Phrase, say } from "./words";

/** The most characters for each part. Together they stay below GitHub's limit of 65,536 for a comment. */
const ROOM = { risk: 7000, opened: 7000, section: 4000, picture: 10_000, resources: 6000, errors: 30_000 };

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

export interface Review {
  level: RiskLevel;
  text: string;
  /** Whether the cloud differs from what the last run has left, or could not be compared with it. */
  mayHaveDrifted: boolean;
}

export function review(json: PreviewJson, { stack, secrets }: Subject, cloud?: CloudFindings): Review {
  const markdown = new Markdown(secrets);
  const preview = readPreview(json);
  const machines = machinesOf(preview);
  const settings = settingChanges(preview);
  const { level, findings } = riskOf(preview, machines, settings);
  const access = accessOf(preview, settings);
  const drift = driftOf(preview, settings, cloud);
  const protection = protectionChanges(preview);
  const picture = pictureOf(preview.after, machines, markdown);
  const warnings = messagesOf(json, "warning");

  const section = (title: string, items: Phrase[], room = ROOM.section) =>
    items.length > 0 && `### ${title}\n\n${markdown.shortList(items, room)}`;
  const fold = (title: string, items: Phrase[], room = ROOM.section) =>
    items.length > 0 && folded(title, markdown.list(items, room));
  const caveats = [...access.caveats, ...(protection.lifted.length > 0 ? ["lifts protection"] : [])];
  const does = caveats.length > 0 ? say`, and ${listed(caveats.map(ours))}` : say``;
  const drifted = ours(drift.found.length > 0 ? " (changed by hand)" : "");
  const nobody = access.openedInside.length > 0 ? say`Nobody outside the cluster.` : say`Nobody.`;

  const ofDrift = section("Changed by hand, and not by this change", [...drift.found, ...drift.unchecked]);
  const ofChanges = [
    markdown.list(findings, ROOM.risk),
    ofDrift,
    section("Who can newly reach what", access.opened.length > 0 ? access.opened : [nobody], ROOM.opened),
    fold("Inside the cluster", access.openedInside),
    section("Who no longer can", access.closed),
    section("Machines", [
      ...renamedGroups(preview),
      ...machineChanges(preview, machines, settings),
      ...protection.lifted,
      ...protection.added,
    ]),
    section("Routes", routeChanges(preview, settings)),
    section("DNS records", recordChanges(preview)),
    section("Settings", settingLines(preview, settings)),
  ];
  const isChanging = [preview.changes, settings, protection.lifted, protection.added].some(
    ({ length }) => length > 0,
  );
  const blocks = [
    `## ${markdown.line(say`${ours(HEADLINES[level])}${does}: ${stack}${drifted}`)}`,
    ...(isChanging || level !== "safe" ? ofChanges : ["Nothing changes.", ofDrift]),
    picture && picture.length <= ROOM.picture && `\`\`\`mermaid\n${picture}\n\`\`\``,
    warnings && folded("Warnings", markdown.block(warnings, ROOM.section)),
    fold("Every resource that changes", resourceChanges(preview), ROOM.resources),
  ];
  return { level, text: `${blocks.filter(Boolean).join("\n\n")}\n`, mayHaveDrifted: !drift.isRuledOut };
}

/** The summary of a preview that was refused or has failed. That has seen only a part of the stack, so it has no level. */
export function failure(json: PreviewJson, stderr: string, { stack, secrets }: Subject): string {
  const markdown = new Markdown(secrets);
  const refusals = refusalsIn(json);
  const errors = [messagesOf(json, "error"), messagesOf(json, "info#err"), stderr.trim()];
  const headline = refusals ? say`⛔ Refused: ${stack}` : say`⛔ The preview failed: ${stack}`;
  const reasons = refusals ?? errors.filter(Boolean);
  return `## ${markdown.line(headline)}\n\n${markdown.block(reasons.join(refusals ? "\n\n" : "\n"), ROOM.errors)}\n`;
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
