// Changes to what machines are told on their first boot. The values are secrets, so only the settings are named.
import type { Preview } from "./preview";
import { type Phrase, say } from "./words";

export function firstBootChanges({ changes }: Preview): Phrase[] {
  return changes
    .filter(({ resource }) => resource.kind === "FirstBootSettings")
    .flatMap(({ keys }) => keys.toSorted())
    .map(
      (key) =>
        say`${`machines.${key}`} changes for machines that are made afterwards. The others stay as they are.`,
    );
}
