// States name this module and these kinds (see core/dynamic.ts), so neither may ever be renamed.
import { bootRecordProvider } from "./core/boot-record-provider";
import { guardProvider } from "./core/guard-provider";
import { pushProvider } from "./remote/push-provider";
import { readinessProvider } from "./remote/readiness-provider";

const providers = {
  BootRecord: bootRecordProvider,
  Guard: guardProvider,
  Push: pushProvider,
  Readiness: readinessProvider,
};

/** The code behind a dynamic resource. Pulumi calls this; programs don't. */
export function provider(kind: keyof typeof providers) {
  return providers[kind];
}
