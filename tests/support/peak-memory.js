// Loaded into each Node process of a run. Notes the most memory that it held, in KiB, beside its script's path.
const { appendFileSync } = require("node:fs");

process.on("exit", () =>
  appendFileSync(process.env.PEAK_MEMORY, `${process.resourceUsage().maxRSS} ${process.argv[1]}\n`),
);
