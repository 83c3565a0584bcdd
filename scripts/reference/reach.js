// The tables of docs/security.md, from the files in tests/reach that the tests hold to real connections.
const { readFileSync } = require("node:fs");
const { parse } = require("yaml");

const row = (cells) => `| ${cells.join(" | ")} |`;

/** One row for each target, or one for each group of modes in which it answers the same senders. */
function tableOf(file) {
  const modes = Object.entries(parse(readFileSync(file, "utf8"), { merge: true }));
  const senders = [...new Set(modes.flatMap(([, mode]) => mode.senders))];
  const targets = [...new Set(modes.flatMap(([, mode]) => Object.keys(mode.targets)))];

  const rows = targets.flatMap((target) => {
    const modesByCells = new Map();
    for (const [name, mode] of modes.filter(([, mode]) => target in mode.targets)) {
      const cell = (sender) =>
        mode.targets[target].includes(sender) ? "✓" : mode.senders.includes(sender) ? "" : "n/a";
      const cells = senders.map(cell).join(" | ");
      modesByCells.set(cells, [...(modesByCells.get(cells) ?? []), name]);
    }
    return [...modesByCells].map(([cells, names]) =>
      row([target, names.length === modes.length && names.length > 1 ? "all" : names.join(", "), cells]),
    );
  });
  const heading = ["Target", "Mode", ...senders];
  return [row(heading), row(heading.map(() => "---")), ...rows].join("\n");
}

const GENERATED = /(<!-- Generated from (\S+) -->\n)[^]*?(?=<!-- End of the generated table -->)/g;

exports.withReachTables = (page) =>
  page.replace(GENERATED, (_, opening, file) => `${opening}\n${tableOf(file)}\n\n`);
