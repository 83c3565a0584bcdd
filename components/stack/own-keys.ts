import { z } from "zod";
import { settingsShape } from "../settings/settings";
import { check } from "../validation/check";
import { text } from "../validation/fields";
import { list } from "../validation/shapes";

const ownKey = text("a top-level key").refine(
  (key) => !Object.hasOwn(settingsShape, key),
  "kube-foundation reads this key itself; give your program's setting another name",
);

/** A stack's settings without the keys that the user's program reads by itself. */
export function withoutOwnKeys(config: Record<string, unknown>, given: string[]): Record<string, unknown> {
  const { ownKeys } = check("The program's own keys", z.object({ ownKeys: list(ownKey) }), {
    ownKeys: given,
  });
  return Object.fromEntries(Object.entries(config).filter(([key]) => !ownKeys.includes(key)));
}
