// What a preview says: which machines are behind the settings, and what was changed by hand.
import { driftOf } from "../../review/drift";
import { onOldImages } from "../../review/machine-changes";
import { machinesOf, withFate } from "../../review/machines";
import { readPreview } from "../../review/preview";
import { errorsIn, refusalsIn } from "../../review/refusals";
import { settingChanges } from "../../review/settings";
import { findForeignRules } from "../foreign-rules";
import type { Previewed } from "../preview";
import type { Item, Probe } from "./part";

export function previewProbes(previewed: Promise<Previewed>, seconds: number): Probe[] {
  const read = previewed.then(({ json, failure }) => {
    if (failure === undefined) return readPreview(json);
    const [reason] = refusalsIn(json) ?? [...errorsIn(json), failure];
    throw new Error(`The preview failed: ${reason}`);
  });

  const behind = async () => {
    const preview = await read;
    const machines = machinesOf(preview);
    const due =
      (state: string) =>
      (name: string): Item => ({ name, health: "attention", state });
    const items = [
      ...onOldImages(preview.after, machines).map(due("runs an old image")),
      ...withFate(machines, "rebuilt").map(({ name }) => due("is behind its generation")(name)),
    ];
    return {
      summary: items.length > 0 ? `${items.length} of ${machines.length} machines` : "no machine",
      items,
    };
  };

  const drift = async () => {
    const preview = await read;
    const { found, unchecked } = driftOf(
      preview,
      settingChanges(preview),
      await findForeignRules(preview.found, seconds),
    );
    const items = [
      ...found.map((state): Item => ({ name: "", health: "attention", state })),
      ...unchecked.map((state): Item => ({ name: "", health: "unknown", state })),
    ];
    return { summary: found.length > 0 ? "changed by hand" : items.length > 0 ? "" : "none", items };
  };
  return [
    { name: "Behind", look: behind },
    { name: "Drift", look: drift },
  ];
}
