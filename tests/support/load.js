// Steady clients that never retry. Each line of input prints what they met since the last, as JSON.
// Usage: node load.js <address> <interval in ms> <way>=<URL>... The ways are `fresh`, `kept` and `h2`.
// Each request carries the bearer token in LOAD_TOKEN, if there is one.
const http2 = require("node:http2");
const { createInterface } = require("node:readline");

const [address, interval, ...clients] = process.argv.slice(2);
const PATIENCE_MS = 30_000;
const HEADERS_FRAME = 1;
const login = process.env.LOAD_TOKEN && { authorization: `Bearer ${process.env.LOAD_TOKEN}` };

const emptyTally = () => ({ answered: 0, heldBack: 0, failures: [], longestGapMs: 0, servers: {} });
let tally = emptyTally();
let lastAnswer = performance.now();

const underWay = new Set();

function noteGap() {
  tally.longestGapMs = Math.max(tally.longestGapMs, Math.round(performance.now() - lastAnswer));
}

function overHttp1(url, keepAlive) {
  const { Agent, get } = require(`node:${url.protocol.slice(0, -1)}`);
  const agent = new Agent({ keepAlive, rejectUnauthorized: false });
  const options = {
    agent,
    host: address,
    port: url.port,
    path: url.pathname,
    headers: { host: url.host, ...login },
  };
  return (signal) =>
    new Promise((resolve, reject) => {
      get({ ...options, signal }, (body) => resolve([body.statusCode, body])).on("error", reject);
    });
}

function overHttp2(url) {
  let session;
  const send = (signal) =>
    new Promise((resolve, reject) => {
      if (!session || session.closed || session.destroyed) {
        const options = { servername: url.hostname, rejectUnauthorized: false };
        session = http2.connect(`https://${address}:${url.port || 443}`, options).on("error", reject);
      }
      const body = session.request({ ":authority": url.host, ":path": url.pathname, ...login }, { signal });
      body.on("response", (headers) => resolve([headers[":status"], body])).on("error", reject);
      body.on("close", () => reject(new Error(`closed with code ${body.rstCode}`)));
      // Node keeps a request back if a GOAWAY arrives before it is written. No retry, as it has not been sent yet.
      body.on("frameError", (type) => {
        if (type !== HEADERS_FRAME) return;
        tally.heldBack++;
        resolve(send(signal));
      });
    });
  return send;
}

async function ask(client, send) {
  try {
    const [status, stream] = await send(AbortSignal.timeout(PATIENCE_MS));
    const body = (await stream.toArray()).join("");
    if (status !== 200) throw new Error(`status ${status} ${body.slice(0, 200).trim()}`);
    noteGap();
    lastAnswer = performance.now();
    tally.answered++;
    const server = body.startsWith("{") ? JSON.parse(body).address : body;
    tally.servers[server] = (tally.servers[server] ?? 0) + 1;
  } catch (error) {
    tally.failures.push(`${new Date().toISOString()} ${client}: ${error.message}`);
  }
}

for (const client of clients) {
  const [way, text] = client.split("=");
  const url = new URL(text);
  const send = way === "h2" ? overHttp2(url) : overHttp1(url, way === "kept");
  setInterval(() => {
    const request = ask(client, send).then(() => underWay.delete(request));
    underWay.add(request);
  }, Number(interval));
}

createInterface(process.stdin).on("line", async () => {
  await Promise.all(underWay);
  noteGap();
  console.log(JSON.stringify(tally));
  tally = emptyTally();
});
