// libvirt logs each serial console into a folder that is also a pool, so any URI can read the logs.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { basename } from "node:path/posix";
import { stripVTControlCharacters } from "node:util";
import type { ConsoleLog } from "../machines/driver";
import { Storage } from "./storage";
import { inScratchFolder } from "./virsh";

/** The log's last lines, without colours and blank lines. */
export async function consoleTail(log: ConsoleLog, lines: number): Promise<string[]> {
  const storage = new Storage(log);
  const text = await inScratchFolder(async (folder) => {
    await storage.withPoolLock(async () => {
      await storage.scan();
      await storage.virsh.run("vol-download", log.volume, join(folder, "log"), log.pool);
    });
    return readFile(join(folder, "log"), "utf8");
  });
  return stripVTControlCharacters(text)
    .split(/[\r\n]+/)
    .map((line) => line.replace(/\p{Cc}/gu, " ").trimEnd())
    .filter(Boolean)
    .slice(-lines);
}

/** Removes a log, and the older parts that libvirt keeps under its name and a number. */
export async function removeConsoleLog(domain: { uri: string; consolePool: string; consoleFile: string }) {
  const storage = new Storage({ uri: domain.uri, pool: domain.consolePool });
  await storage.withPoolLock(async () => {
    if (!(await storage.open())) return;
    await storage.scan();
    for (const name of await storage.names()) {
      if (name.startsWith(basename(domain.consoleFile))) await storage.remove(name);
    }
  });
}
