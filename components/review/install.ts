// Findings about `install`: what a drain is newly allowed to lose, and whether every node is Ready.
import type { Change, Preview } from "./preview";
import type { Stack } from "./stack";
import type { Finding } from "./finding";
import { named, ours, say } from "./words";

const CONSENTS = {
  discardEmptyDirs: "A drain may delete pods' emptyDir data",
  discardUnmanagedPods: "A drain may delete pods that nothing starts again",
};

const valuesOf = (stack: Stack, key: string) =>
  stack.all("KubeadmRoster").flatMap(({ inputs }) => inputs[key]);

/** While the nodes stay the same, `KubeadmReady` is updated only if one of them is not known to be Ready. */
function suspectsUnreadyNode({ action, resource, keys }: Change): boolean {
  const hasOtherCause = keys.includes("incarnations") || keys.includes("hasPodNetwork");
  return resource.kind === "KubeadmReady" && action === "update" && !hasOtherCause;
}

export function* installFindings({ before, after, changes }: Preview): Iterable<Finding> {
  if (changes.some(suspectsUnreadyNode)) {
    const phrase = say`**A node is not Ready, or the preview could not ask.** The update fails unless every node is.`;
    yield { level: "safe", phrase };
  }

  for (const [key, what] of Object.entries(CONSENTS)) {
    // A value that is unknown or secret is text here, and may well be true.
    const [was, is] = [before, after].map((stack) => valuesOf(stack, key).some(Boolean));
    if (is && !was)
      yield { level: "disruptive", phrase: say`**${ours(what)}:** ${`install.${key}`} is set.` };
    if (was && !is) yield { level: "safe", phrase: say`${`install.${key}`} is no longer set.` };
  }

  const [olds = [], news = []] = [before, after].map((stack) =>
    valuesOf(stack, "forceLeave").filter((name) => typeof name === "string"),
  );
  const added = news.filter((name) => !olds.includes(name));
  const removed = olds.filter((name) => !news.includes(name));
  const setting = "install.forceLeave";
  if (added.length > 0) {
    const phrase = say`**A node may go without a full drain:** ${setting} now has ${named(added)}.`;
    yield { level: "disruptive", phrase };
  }
  if (removed.length > 0) yield { level: "safe", phrase: say`${setting} no longer has ${named(removed)}.` };
}
