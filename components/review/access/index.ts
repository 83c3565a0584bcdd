// Who can newly reach what, and who no longer can.
import { admitsEveryone } from "../../model/everyone";
import { groupBy } from "../../model/group-by";
import { backendReviews } from "../backends";
import type { Preview } from "../preview";
import type { SettingChange } from "../settings";
import type { Stack } from "../stack";
import { listed, type Phrase, say } from "../words";
import { beyond, type Difference } from "./difference";
import type { Grant } from "./grants";
import { keyAccessOf } from "./keys";
import { Ranges } from "./ranges";
import { routeGrants, routeTables } from "./routes";
import { sentences } from "./sentences";

export interface Access {
  /** What senders outside the cluster can newly reach, with the widest range first. */
  opened: Phrase[];
  /** What parts of the cluster can newly reach among themselves. */
  openedInside: Phrase[];
  closed: Phrase[];
  /** What the headline has to say, such as "opens ports to everyone". */
  caveats: string[];
}

export function grantsIn(stack: Stack, ranges = new Ranges(stack)): Grant[] {
  return backendReviews.flatMap((backend) => backend.grantsOf(stack, ranges));
}

/** The summary's claims about connections, as data. */
export function differencesOf(preview: Preview, settings: SettingChange[] = []) {
  const ranges: [Ranges, Ranges] = [new Ranges(preview.before), new Ranges(preview.after)];
  const ofPorts = [grantsIn(preview.before, ranges[0]), grantsIn(preview.after, ranges[1])] as const;
  const ofRoutes = routeTables(preview.before, preview.after).map((tables) => routeGrants(tables, ranges));
  const before = [...ofPorts[0], ...ofRoutes.flatMap((each) => each.before)];
  const after = [...ofPorts[1], ...ofRoutes.flatMap((each) => each.after)];

  // Whoever is admitted to one of these targets reaches something new there, though the rule may be old.
  const fresh = new Set([
    ...ofRoutes.flatMap(({ retargeted }) => retargeted),
    ...backendReviews.flatMap((backend) => backend.newlyPublic?.(preview) ?? []),
  ]);
  const isFresh = ({ from, to }: Grant) =>
    !from.inside &&
    [to.key, to.through ?? "", ...(to.parts ?? []).map(({ key }) => key)].some((key) => fresh.has(key));

  // A preview shows every secret as "[secret]", so only a step or a fingerprint tells that a secret range has changed.
  const changing = new Set(preview.changes.map(({ resource }) => resource.urn));
  const hadHidden = new Set(before.filter(({ from }) => from.hidden).map(({ to }) => to.key));
  const editsRoutes = settings.some(({ path }) => /routes\b.*allowedCidrs$|: routes$/.test(path));
  const isNew = ({ from, to, source }: Grant) =>
    !from.hidden || (source ? changing.has(source) : editsRoutes || !hadHidden.has(to.key));

  const opened = beyond(
    after,
    fresh.size > 0 ? before.filter((grant) => !isFresh(grant)) : before,
    "opening",
  );
  return { opened: opened.filter(isNew), closed: beyond(before, after, "closing"), after };
}

export function accessOf(preview: Preview, settings: SettingChange[]): Access {
  const differences = differencesOf(preview, settings);
  const { opened } = differences;
  const outside = opened.filter(({ from }) => !from.inside);
  const { toEveryone, toSome } = byAudience(outside, differences.after);
  const keys = keyAccessOf(preview);
  const purposeOf = rulePurposes(preview.after);
  return {
    opened: [
      ...sentences(toEveryone, "can reach", purposeOf),
      ...sentences(toSome, "can reach", purposeOf),
      ...backendReviews.flatMap((backend) => backend.otherOpenings?.(preview) ?? []),
      ...keys.opened,
    ],
    openedInside: sentences(
      opened.filter(({ from }) => from.inside),
      "can reach",
      purposeOf,
    ),
    closed: [
      ...sentences(differences.closed, "can no longer reach", rulePurposes(preview.before)),
      ...keys.closed,
    ],
    caveats: [
      ...(toEveryone.some(({ traffic }) => traffic) ? ["opens ports to everyone"] : []),
      ...(toEveryone.length > 0 && toEveryone.every(({ traffic }) => !traffic)
        ? ["opens a route to everyone"]
        : []),
      ...(keys.opened.length > 0 && preview.before.resources.length > 0 ? ["admits a new SSH key"] : []),
    ],
  };
}

/** Ranges that add up to everyone, together with those that were admitted already, become one sender. */
function byAudience(opened: Difference[], all: Grant[]) {
  const keyOf = ({ to, traffic }: Grant) => `${to.key} ${JSON.stringify(traffic)}`;
  const isRange = ({ from }: Grant) => from.cidr === from.key;
  const admitted = groupBy(all.filter(isRange), keyOf);
  const verdicts = new Map<string, boolean>();
  const isWorld = (cidrs: string[]) => {
    const key = cidrs.join();
    if (!verdicts.has(key)) verdicts.set(key, admitsEveryone(cidrs));
    return verdicts.get(key);
  };

  const toEveryone: Difference[] = [];
  const toSome = opened.filter((grant) => !isRange(grant));
  for (const [key, some] of groupBy(opened.filter(isRange), keyOf)) {
    const others = admitted.get(key) ?? some;
    const cidrs = [...new Set([...some, ...others].map(({ from }) => from.key))].sort();
    const whole = some.filter(({ from }) => from.key.endsWith("/0"));
    // Beside a /0 that is not new, any new range is of the other IP version.
    const partial = cidrs.filter((cidr) => !cidr.endsWith("/0"));
    if (whole.length > 0) toEveryone.push(...whole);
    else if (!isWorld(partial)) toSome.push(...some);
    else {
      const from = { key: partial.join(), phrase: say`**Everyone in** ${listed(partial)}` };
      toEveryone.push({ ...(some[0] as Difference), from });
    }
  }
  return { toEveryone, toSome };
}

/** Finds the description of a rule in the settings that admits just this traffic from this sender. */
function rulePurposes(stack: Stack): (grant: Grant) => string | undefined {
  const rules = Object.entries(stack.settings ?? {}).flatMap(([path, value]) =>
    path.endsWith(".rules") ? value : [],
  );
  const described = rules.flatMap((rule) => {
    const [, traffic, senders = "", description] = /^(.+?) from (.+?) \((.*)\)$/.exec(`${rule}`) ?? [];
    return senders.split(", ").map((sender) => [`${traffic} ${sender}`, description] as const);
  });
  const purposes = new Map<string, string | undefined>(described);
  return ({ from, traffic: { protocol = "any", ports } = {} }) => {
    const range = ports && [...new Set([ports.first, ports.last])].join("-");
    return purposes.get(
      [protocol, range, from.cidr === from.key ? from.key : "the nodes"].filter(Boolean).join(" "),
    );
  };
}
