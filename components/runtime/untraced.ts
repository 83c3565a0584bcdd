/**
 * For declaring resources by the hundred. Pulumi's SDK keeps four stack traces for each property of each, to debug
 * leaked promises, and they take more time and memory than all else in a large preview.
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
