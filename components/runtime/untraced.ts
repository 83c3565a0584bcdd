/**
 * Declares many resources without stack traces. To debug leaked promises, Pulumi's SDK keeps four traces for each
 * property of each resource, and in a large preview those cost more time and memory than everything else.
 */
export function untraced<T>(declare: () => T): T {
  const { stackTraceLimit } = Error;
  if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 0;
  try {
    return declare();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
