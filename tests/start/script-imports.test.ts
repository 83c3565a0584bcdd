// The scripts load the compiled package. No type checker follows them there, and only drills run most of them.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkout } from "../support/stack";

const scripts = join(checkout, "scripts");

const imports = readdirSync(scripts, { recursive: true })
  .filter((file) => file.endsWith(".js"))
  .flatMap((file) =>
    [
      ...readFileSync(join(scripts, file), "utf8").matchAll(/\{([^{}]+)\} = require\("([./]+\/dist\/.+)"\)/g),
    ].flatMap(([, names, module]) => names.match(/\w+/g).map((name) => [file, name, module])),
  );

test.each(imports)("%s finds %s in %s", async (file, name, module) => {
  const source = join(scripts, dirname(file), module.replace("/dist/", "/components/"));
  expect(await import(source)).toHaveProperty(name);
});
