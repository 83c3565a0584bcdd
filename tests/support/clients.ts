// Clients that go on while something else happens. `within` is the command that runs them in a namespace.
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./eventually";
import { atMost, figure } from "./figures";
import { background } from "./lan";

const script = (name) => [process.execPath, join(__dirname, name)];

/** An open WebSocket, which ends with its server or with the tests. See websocket.js. */
export async function webSocket(within, url, host) {
  const socket = background([...within, ...script("websocket.js"), url, host]);
  for (const handle of [socket, socket.stdin, socket.stdout, socket.stderr]) handle.unref();
  const hears = (line) => eventually(() => expect(socket.printed()).toBe(`open\n${line}`));
  await hears("");
  return {
    expectClosed: () => hears("closed\n"),
    async expectOpen() {
      socket.stdin.write("still there\n");
      await hears("echo still there\n");
    },
  };
}

function record({ answered, failures, heldBack, longestGapMs }, gapGoalMs) {
  const { currentTestName, testPath } = expect.getState();
  const moved = heldBack > 0 ? ` (${heldBack} moved to a new connection unsent)` : "";
  figure(
    `${basename(testPath, ".test.ts")}: ${currentTestName}`,
    `${failures.length} of ${answered + failures.length} requests failed${moved}, longest gap ${longestGapMs} ms`,
    gapGoalMs && atMost(gapGoalMs, longestGapMs, " ms"),
  );
}

/** Records and gives what the clients of load.js met while `event` took place. */
export async function withClients(within, address, clients, event, { intervalMs = 200, gapGoalMs } = {}) {
  const load = background([...within, ...script("load.js"), address, `${intervalMs}`, ...clients]);
  let reports = 0;
  const tally = () => {
    const line = reports++;
    load.stdin.write("\n");
    return eventually(() => JSON.parse(load.printed().split("\n")[line]));
  };
  try {
    await eventually(async () => expect((await tally()).answered).toBeGreaterThan(0));
    await sleep(3000);
    await tally();
    await event();
    await sleep(5000);
    const met = await tally();
    record(met, gapGoalMs);
    expect(met.answered).toBeGreaterThan(0);
    return met;
  } finally {
    await load.end();
  }
}
