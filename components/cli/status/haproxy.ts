// What each HAProxy machine says of its servers.
import { HEALTH_PORT, SERVERS_PATH } from "../../haproxy/ports";
import { groupBy } from "../../model/group-by";
import { shellWord } from "../../model/shell";
import type { Stack } from "../../review/stack";
import { type Connection, noAnswer, runOverSsh, SSH_FAILED } from "../../runtime/ssh";
import { type Item, item, orUnknown, type Probe, tally } from "./part";

export const READ_SERVERS = `exec 3<>/dev/tcp/127.0.0.1/${HEALTH_PORT} && printf 'GET ${SERVERS_PATH};csv HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3`;
/** HAProxy sends the list in chunks, even to an HTTP/1.0 client. The list itself has no carriage return. */
const CHUNK_SIZE = /\r\n[\da-f]+\r\n/gi;

export function haproxyProbes(stack: Stack, seconds: number): Probe[] {
  if (stack.all("BootRecord").length === 0 && stack.all("Push").length === 0) return [];
  const machines = stack.all("Push").map(({ inputs }) => inputs as unknown as Connection);
  const look = async () => {
    if (machines.length === 0) throw new Error("The stack does not log in to HAProxy's machines.");
    const lists = machines.map((machine) => orUnknown(machine.host.name, serversOn(machine, seconds)));
    return tally((await Promise.all(lists)).flat(), "servers up");
  };
  return [{ name: "HAProxy", look }];
}

async function serversOn(machine: Connection, timeoutSeconds: number): Promise<Item[]> {
  const { name } = machine.host;
  const { status, stdout, stderr } = await runOverSsh(machine, `bash -c ${shellWord(READ_SERVERS)}`, {
    timeoutSeconds,
  });
  if (status === SSH_FAILED || status === null) throw new Error(noAnswer(stderr.trim() || "timed out"));
  return status === 0 ? readServers(name, stdout) : [item(name, false, "HAProxy does not answer")];
}

/** The columns up to `status` hold no comma. */
export function readServers(machine: string, printed: string): Item[] {
  const [header, ...rows] = printed
    .slice(printed.indexOf("# pxname"))
    .replaceAll(CHUNK_SIZE, "")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  const column = header?.indexOf("status") ?? -1;
  if (column < 0)
    throw new Error("HAProxy does not list its servers until `pulumi up` has brought it up to date");
  const servers = rows
    // A backend's name ends in a hash of its settings, which tells a reader nothing.
    .map((row) => ({
      backend: `${row[0]}`.replace(/(_\d+)_[0-9a-f]+$/, "$1"),
      server: `${row[1]}`,
      state: `${row[column]}`,
    }))
    .filter(({ server, state }) => !["FRONTEND", "BACKEND"].includes(server) && state !== "no check");
  return [...groupBy(servers, ({ backend, server }) => `${server} of ${backend} on ${machine}`)].map(
    ([name, alike]) => {
      const down = alike.find(({ state }) => !state.startsWith("UP"));
      return item(name, !down, down?.state ?? "UP");
    },
  );
}
