import { poll } from "../../components/runtime/poll";

// A pause moves the fake clock, and takes no real time.
jest.mock("node:timers/promises", () => ({ setTimeout: async (ms) => jest.advanceTimersByTime(ms) }));
beforeEach(() => jest.useFakeTimers({ now: 0 }));
afterEach(() => jest.useRealTimers());

const now = () => Date.now() / 1000;

/** Polls for the clock to reach `readyAt`, and notes when each attempt began and how long it was told it had. */
async function waitFor(readyAt, { takes = 0, ...options }) {
  const attempts = [];
  const attempt = async (secondsLeft) => {
    attempts.push([now(), secondsLeft]);
    jest.advanceTimersByTime(takes * 1000);
    return now();
  };
  const result = await poll(attempt, { until: (time) => time >= readyAt, intervalSeconds: 4, ...options });
  return { result, attempts };
}

test("the first result that will do ends the wait, with no pause after it", async () => {
  const { result, attempts } = await waitFor(5, { timeoutSeconds: 60 });
  expect(attempts.map(([time]) => time)).toEqual([0, 4, 8]);
  expect([result, now()]).toEqual([8, 8]);
});

test("the last attempt falls on the deadline, and its result is returned", async () => {
  const { result, attempts } = await waitFor(Infinity, { timeoutSeconds: 10 });
  expect(attempts.join(" ")).toBe("0,10 4,6 8,2 10,0");
  expect(result).toBe(10);
});

test.each([0, -1])("with a limit of %d s there is one attempt", async (timeoutSeconds) => {
  expect((await waitFor(Infinity, { timeoutSeconds })).attempts).toEqual([[0, 0]]);
});

test("the time that attempts take counts towards the limit", async () => {
  const { result, attempts } = await waitFor(Infinity, { timeoutSeconds: 15, takes: 7 });
  expect(attempts.join(" ")).toBe("0,15 11,4");
  expect(result).toBe(18);
});

test("beforePause runs between attempts, and is followed by one even if it outlasts the limit", async () => {
  const calls = [];
  const beforePause = async (result, attempts) => {
    calls.push([result, attempts]);
    await Promise.resolve();
    jest.advanceTimersByTime(5000);
  };
  expect((await waitFor(Infinity, { timeoutSeconds: 10, beforePause })).result).toBe(14);
  expect(calls.join(" ")).toBe("0,1 9,2");
});

test("an attempt that throws ends the wait", async () => {
  const attempt = jest.fn().mockResolvedValueOnce(false).mockRejectedValueOnce(new Error("no such host"));
  const waiting = poll(attempt, { until: Boolean, timeoutSeconds: Infinity, intervalSeconds: 1 });
  await expect(waiting).rejects.toThrow("no such host");
  expect(attempt).toHaveBeenCalledTimes(2);
});
