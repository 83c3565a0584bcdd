// Writes what a URL holds to the standard output. With --head, it only asks whether it is there.
const { pipeline } = require("node:stream/promises");

async function download(url, headOnly) {
  const response = await fetch(url, headOnly ? { method: "HEAD", signal: AbortSignal.timeout(15_000) } : {});
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  if (!headOnly) await pipeline(response.body, process.stdout);
}

download(process.argv[2], process.argv[3] === "--head").catch((error) => {
  console.error(error.cause?.code ?? error.message);
  process.exit(1);
});
