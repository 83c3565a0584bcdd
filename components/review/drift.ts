// What somebody has changed outside Pulumi, as a preview finds it by reading the cloud or the host back.
import { groupBy } from "../model/group-by";
import { grantsIn } from "./access";
import { sentences } from "./access/sentences";
import { backendReviews } from "./backends";
import { CONNECTING, LASTING, MACHINE_KINDS, RECORD_KINDS } from "./kinds";
import { diskTitle, isDisk } from "./machines";
import type { Change, Preview } from "./preview";
import type { SettingChange } from "./settings";
import { isHidden, type Resource, textOf } from "./stack";
import { identifier, listed, named, ours, type Phrase, type PhrasePart, say } from "./words";

/** What only a call of the cloud's own API can tell. */
export interface CloudFindings {
  found: Phrase[];
  /** What could not be looked at, and why. */
  unchecked: Phrase[];
}

export interface Drift extends CloudFindings {
  isRuledOut: boolean;
}

export function driftOf(preview: Preview, settings: SettingChange[], cloud?: CloudFindings): Drift {
  const { before, changes, isRefreshed } = preview;
  const edits = changes.filter(({ byHand }) => byHand);
  const found = [
    ...(cloud?.found ?? []),
    ...backendReviews.flatMap((backend) => backend.additions?.(preview.found) ?? []),
    ...goneOrEdited(edits, preview),
  ];
  const unchecked = [...(cloud?.unchecked ?? [])];
  const isBuilt = before.settings !== undefined;
  if (isBuilt && !isRefreshed)
    unchecked.push(say`Not checked, as this preview has not read the cloud or the host back.`);
  // An earlier refresh may have written a change by hand into the state, where nothing marks it as one.
  const isUnexplained =
    isBuilt && settings.length === 0 && edits.length === 0 && changes.some(({ resource }) => resource.custom);
  if (isUnexplained) {
    unchecked.push(
      say`No setting changes. So what changes comes from the program, a run that did not finish, or an earlier change by hand.`,
    );
  }
  return { found, unchecked, isRuledOut: isRefreshed && found.length + unchecked.length === 0 };
}

const NOUNS: Record<string, string> = {
  ...LASTING,
  ...CONNECTING,
  ...Object.fromEntries(MACHINE_KINDS.map((kind) => [kind, "machine"])),
  ...Object.fromEntries(RECORD_KINDS.map((kind) => [kind, "DNS record"])),
  "networking.SecGroup": "security group",
  "networking.SecGroupRule": "firewall rule",
  "loadbalancer.Monitor": "health check",
  LibvirtFilter: "network filter",
  Push: "HAProxy of",
};

const nounOf = (resource: Resource): PhrasePart => {
  const noun = isDisk(resource) ? "disk" : NOUNS[resource.kind];
  return noun ? ours(noun) : identifier(resource.kind);
};

const nameOf = (resource: Resource) =>
  textOf((resource.inputs.host as { name?: string })?.name) ?? diskTitle(resource);

function goneOrEdited(edits: Change[], { before }: Preview): Phrase[] {
  const gone = new Set(edits.filter(({ byHand }) => byHand?.isGone).map(({ resource }) => resource.urn));
  const lost = gone.size > 0 ? grantsIn(before).filter(({ source = "" }) => gone.has(source)) : [];
  const told = new Set(lost.map(({ source }) => source));
  const ofRules = sentences(
    lost.map((grant) => ({ ...grant, except: [] })),
    "can again reach",
  ).map((sentence) => say`A rule or listener is gone, and ${"up"} makes it anew: ${sentence}`);

  const others = edits
    .filter(({ resource }) => !told.has(resource.urn))
    .map((change) => ({ resource: change.resource, what: describeEdit(change) }));
  const alike = groupBy(others, ({ resource, what }) => `${resource.kind} ${what.render(String)}`);
  const ofOthers = [...alike.values()].map((some) => {
    const [{ resource, what }] = some as [(typeof some)[number]];
    return say`The ${nounOf(resource)} ${named(some.map((each) => nameOf(each.resource)))}: ${what}.`;
  });
  return [...ofOthers, ...ofRules];
}

function describeEdit({ byHand, stored, old }: Change): Phrase {
  if (byHand?.isGone) return say`gone, and ${"up"} makes it anew`;
  const clauses = (byHand?.keys ?? []).map((key) => {
    const [was, is] = [stored, old].map((resource) => plainText(resource?.outputs[key]));
    return was && is ? say`${identifier(key)} is ${is} and not ${was}` : say`${identifier(key)} differs`;
  });
  return say`${listed(clauses)}, and ${"up"} puts that back`;
}

function plainText(value: unknown): string | undefined {
  const items = [value].flat();
  const isPlain = items.every((item) => typeof item !== "object" && item !== undefined && !isHidden(item));
  return isPlain ? items.join(", ") || "empty" : undefined;
}
