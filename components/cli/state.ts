// The stack's state with its secrets, which hold the way into its machines.
import { resourceOf, Stack, type State } from "../review/stack";
import { isMap } from "../validation/shapes";
import { jsonIn, type Pulumi } from "./programs";

export class StateError extends Error {}

/** Pulumi marks a secret with this key. */
const SIGNATURE = "4dabf18193072939515e22adb298388d";

function revealed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revealed);
  if (!isMap(value)) return value;
  if (SIGNATURE in value && typeof value.plaintext === "string") return revealed(JSON.parse(value.plaintext));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, revealed(inner)]));
}

interface Exported {
  deployment?: { resources?: State[] };
}

export async function readState(pulumi: Pulumi): Promise<Stack> {
  const { ok, stdout, stderr } = await pulumi("stack", "export", "--show-secrets");
  const exported = ok && jsonIn<Exported>(stdout);
  if (!exported) throw new StateError(`The stack's state can't be read: ${stderr.trim()}`);
  return stackOf(exported);
}

/** Takes what `pulumi stack export --show-secrets` prints. */
export function stackOf(exported: Exported): Stack {
  const states = (revealed(exported.deployment?.resources ?? []) as State[]).filter((state) => !state.delete);
  return new Stack(states.map((state) => resourceOf(state, state)));
}
