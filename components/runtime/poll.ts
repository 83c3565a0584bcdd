import { setTimeout as sleep } from "node:timers/promises";

export interface PollOptions<Result> {
  /** Whether a result ends the wait. */
  until: (result: Result) => boolean;
  /** With 0 there is one attempt. */
  timeoutSeconds: number;
  /** The pause between two attempts. The last pause is shorter, so that the last attempt falls on the deadline. */
  intervalSeconds: number;
  /** Runs after each attempt that will be followed by another, to report progress or to help things along. */
  beforePause?: (result: Result, attemptsSoFar: number) => unknown;
}

/**
 * Repeats `attempt` until its result ends the wait or the time is up, and returns the last result either way, so
 * that the caller can say what is still missing. An attempt is never interrupted, and one that throws ends the wait.
 */
export async function poll<Result>(
  attempt: (secondsLeft: number) => Promise<Result>,
  { until, timeoutSeconds, intervalSeconds, beforePause }: PollOptions<Result>,
): Promise<Result> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  const msLeft = () => Math.max(deadline - Date.now(), 0);
  for (let attempts = 1; ; attempts++) {
    const result = await attempt(Math.ceil(msLeft() / 1000));
    if (until(result) || msLeft() === 0) return result;
    await beforePause?.(result, attempts);
    await sleep(Math.min(intervalSeconds * 1000, msLeft()));
  }
}
