import { createHash } from "node:crypto";

export const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

/** Twelve hex digits that stand for a value in a name. They end up on machines and in states, so they must not change. */
export const shortHash = (value: unknown) => sha256(JSON.stringify(value)).slice(0, 12);
