import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "./stack";

/** Notes the stack's calls of `programs`. Gives a function that lists those since it was last asked. */
export async function spyOn(stack, ...programs) {
  const folder = join(stack.folder, "spies");
  const log = join(folder, "log");
  mkdirSync(folder);
  writeFileSync(log, "");
  for (const program of programs) {
    const real = (await succeed(["which", program])).trim();
    const script = `#!/bin/sh -f\necho ${program} $* >>${log}\nexec ${real} "$@"\n`;
    writeFileSync(join(folder, program), script, { mode: 0o755 });
  }
  stack.env.PATH = `${folder}:${stack.env.PATH}`;
  return () => {
    const calls = readFileSync(log, "utf8").split("\n").filter(Boolean);
    writeFileSync(log, "");
    return calls;
  };
}
