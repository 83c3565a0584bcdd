// Clients that go on while something else happens. `within` is the command that runs them in a namespace.
import { loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./eventually";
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

/** Prints and gives what the clients of load.js met while `event` took place. */
export async function withClients(within, address, clients, event, intervalMs = 200) {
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
    const start = Date.now();
    await event();
    const seconds = Math.round((Date.now() - start) / 1000);
    await sleep(5000);
    const met = await tally();
    const record = JSON.stringify({ seconds, loadAverage: Math.round(loadavg()[0]), ...met });
    process.stderr.write(`${expect.getState().currentTestName}: ${record}\n`);
    expect(met.answered).toBeGreaterThan(0);
    return met;
  } finally {
    await load.end();
  }
}
