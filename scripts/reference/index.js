// Writes the JSON Schema, the reference pages and the tables of who reaches what. With --check, it fails
// instead if they are out of date. It always fails on a public member that is not described.
const { readFileSync, writeFileSync } = require("node:fs");
const prettier = require("prettier");
const schema = require("./json-schema");
const { api, settings } = require("./markdown");
const { problems: undescribed } = require("./public-members");
const { withReachTables } = require("./reach");

const read = (file) => readFileSync(file, "utf8");

async function rewritten(file, rewrite) {
  return prettier.format(rewrite(read(file)), { ...(await prettier.resolveConfig(file)), filepath: file });
}

const endingIn = (text) => (page) =>
  page.replace(/(?<=<!-- From here on, .* -->\n)[^]*/, () => `\n${text}\n`);

async function main() {
  const files = {
    "stack.schema.json": `${JSON.stringify(schema)}\n`,
    "docs/settings.md": await rewritten("docs/settings.md", endingIn(settings)),
    "docs/api.md": await rewritten("docs/api.md", endingIn(api)),
    "docs/security.md": await rewritten("docs/security.md", withReachTables),
  };
  const problems = [...undescribed];
  for (const [file, text] of Object.entries(files)) {
    if (!process.argv.includes("--check")) writeFileSync(file, text);
    else if (read(file) !== text) problems.push(`${file} is out of date: run \`npm run reference\`.`);
  }
  for (const problem of problems) console.error(problem);
  process.exitCode = problems.length > 0 ? 1 : 0;
}

void main();
