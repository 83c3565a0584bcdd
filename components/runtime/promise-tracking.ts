// To report leaked promises, Pulumi's SDK tracks four promises for each property of each resource, and formats a stack
// trace for each. That costs a sixth of a program's time, and a third of a large cluster's memory. Loading this module
// keeps the report and drops that cost, unless PULUMI_DEBUG_PROMISE_LEAKS asks for the details.
import * as debuggable from "@pulumi/pulumi/runtime/debuggable";

/** The SDK leaves these out of its types. */
const sdk = debuggable as {
  debugPromiseLeaks: boolean;
  debuggablePromise(promise: Promise<unknown>, context: unknown): Promise<unknown>;
};

const track = sdk.debuggablePromise;

function trackCheaply(promise: Promise<unknown>, context: unknown): Promise<unknown> {
  // A property settles together with its resource's URN, which stays tracked.
  if (`${context}`.startsWith("transfer")) return promise;
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  const tracked = track(promise, context);
  Error.stackTraceLimit = stackTraceLimit;
  return tracked;
}

if (!sdk.debugPromiseLeaks) sdk.debuggablePromise = trackCheaply;
