// Compiles components/ into dist/. Other processes may be running from there, so the folder is never emptied.
const { spawnSync } = require("node:child_process");
const { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { dirname, join, relative } = require("node:path");
const { exports: entryPoints } = require("../package.json");

const DIST = "dist";
/** Where tsconfig.build.json keeps the compiler's cache and the typings of every file. It is not published. */
const CACHE = join(DIST, ".build");

const read = (file) => readFileSync(file, "utf8");

function compile() {
  const tsc = require.resolve("typescript/bin/tsc");
  const { status } = spawnSync(process.execPath, [tsc, "--project", "tsconfig.build.json"], {
    stdio: "inherit",
  });
  if (status !== 0) process.exit(status ?? 1);
}

/** The typings that the entry points lead to. The others are internal, and name the types of our dependencies. */
function publicTypings() {
  const files = new Set(
    Object.values(entryPoints).flatMap(({ types }) => (types ? relative(DIST, types) : [])),
  );
  for (const file of files) {
    for (const [, path] of read(join(CACHE, file)).matchAll(/(?:from |import\()"(\.[^"]*)"/g)) {
      const module = join(dirname(file), path);
      files.add(
        existsSync(join("components", `${module}.ts`)) ? `${module}.d.ts` : join(module, "index.d.ts"),
      );
    }
  }
  return files;
}

function publish(file) {
  const [text, target] = [read(join(CACHE, file)), join(DIST, file)];
  const [, dependency] = /(?:from |import\()"(?!\.|@pulumi\/)([^"]*)"/.exec(text) ?? [];
  if (dependency) {
    throw new Error(
      `The published typings lead to ${file}, which names ${dependency}. Mark what leads there @internal.`,
    );
  }
  if (existsSync(target) && read(target) === text) return;
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, text);
}

function removeStale(folder, isCurrent) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (path === CACHE) continue;
    const inSource = existsSync(join("components", relative(DIST, path)));
    if (entry.isDirectory() && inSource) removeStale(path, isCurrent);
    else if (!isCurrent(relative(DIST, path))) rmSync(path, { recursive: true, force: true });
  }
}

process.chdir(join(__dirname, ".."));
compile();
const typings = publicTypings();
typings.forEach(publish);
const hasSource = (file) =>
  /\.js(\.map)?$/.test(file) && existsSync(join("components", file.replace(/\.js(\.map)?$/, ".ts")));
removeStale(DIST, (file) => typings.has(file) || hasSource(file));
