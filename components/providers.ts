// States name this module and these kinds (see core/dynamic.ts), so neither may ever be renamed.
import { guardProvider } from "./core/guard-provider";
import { readinessProvider } from "./remote/readiness-provider";

const providers = {
  Guard: guardProvider,
  Readiness: readinessProvider,
};

/** The code behind a dynamic resource. Pulumi calls this; programs don't. */
export function provider(kind: keyof typeof providers) {
  return providers[kind];
}
