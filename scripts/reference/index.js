// Writes the JSON Schema and the reference pages. With --check, it fails instead if they are out of date.
const { readFileSync, writeFileSync } = require("node:fs");
const prettier = require("prettier");
const schema = require("./json-schema");
const { api, settings, undocumented } = require("./markdown");

const read = (file) => readFileSync(file, "utf8");

async function withGenerated(file, text) {
  const generated = /(?<=<!-- From here on, .* -->\n)[^]*/;
  const page = read(file).replace(generated, () => `\n${text}\n`);
  return prettier.format(page, { ...(await prettier.resolveConfig(file)), filepath: file });
}

async function main() {
  const files = {
    "stack.schema.json": `${JSON.stringify(schema)}\n`,
    "docs/settings.md": await withGenerated("docs/settings.md", settings),
    "docs/api.md": await withGenerated("docs/api.md", api),
  };
  const problems = undocumented.map((path) => `The setting ${path} has no doc comment.`);
  for (const [file, text] of Object.entries(files)) {
    if (!process.argv.includes("--check")) writeFileSync(file, text);
    else if (read(file) !== text) problems.push(`${file} is out of date: run \`npm run reference\`.`);
  }
  for (const problem of problems) console.error(problem);
  process.exitCode = problems.length > 0 ? 1 : 0;
}

void main();
