import { stripVTControlCharacters } from "node:util";
import { renderScript } from "../scripts/script";
import { type Connection, noAnswer, runOverSsh, SSH_FAILED } from "../../runtime/ssh";

/** What a script printed, or else why it failed. */
export type Outcome = { ok: true; printed: string } | { ok: false; reason: string; isUnreachable?: boolean };

export async function runAsRoot(machine: Connection, parts: string[], seconds: number): Promise<Outcome> {
  const options = { input: renderScript(...parts), timeoutSeconds: seconds };
  const { status, stdout, stderr } = await runOverSsh(machine, "sudo bash -s", options);
  if (status === 0) return { ok: true, printed: stdout.trim() };
  const said = stripVTControlCharacters(stderr).trim();
  if (status === SSH_FAILED && said) {
    return { ok: false, reason: noAnswer(said), isUnreachable: true };
  }
  return { ok: false, reason: said || `it failed without a word, or took more than ${seconds} s` };
}

export const CARRY_ON = "Once the cause is mended, `pulumi up` carries on from here.";

export function failure(what: string, reason: string, advice = CARRY_ON): Error {
  return new Error([`${what}:`, ...reason.split("\n").map((line) => `  | ${line}`), advice].join("\n"));
}
