// Servers for an ingress to route to, on every address of the machine. Each answer says who got which request.
// Usage: node web-server.js <PEM file with a certificate and its key>
const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const net = require("node:net");

const pem = readFileSync(process.argv[2]);
const sick = new Set();
/** By address: the check that fails in an API server's /readyz. */
const failing = new Map();

/** The answers to `/hold`, which `/release` finishes. */
const held = [];

function answer({ socket, url, headers }, response) {
  if (url === "/hold") return held.push(response);
  if (url === "/held") return response.end(`${held.length}`);
  if (url === "/release") for (const each of held.splice(0)) each.end("released");
  const { localAddress: address, localPort: port, proxyHeader } = socket;
  if (url === "/fall-sick") sick.add(address);
  if (url === "/healthz" && sick.has(address)) response.statusCode = 500;
  if (url.startsWith("/fail/")) failing.set(address, url.slice("/fail/".length));
  if (url === "/readyz" && failing.get(address)) {
    response
      .writeHead(500)
      .end(`[+]ping ok\n[-]${failing.get(address)} failed: reason withheld\nreadyz check failed\n`);
  } else if (url === "/hang-up" && address.endsWith(".1")) socket.destroy();
  else response.end(JSON.stringify({ address, port, url, headers, proxyHeader }));
}

/** Completes a WebSocket's handshake, then sends back whatever comes. */
function echo({ headers }, socket) {
  const accept = createHash("sha1").update(
    `${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`,
  );
  const lines = [
    "Upgrade: websocket",
    "Connection: Upgrade",
    `Sec-WebSocket-Accept: ${accept.digest("base64")}`,
  ];
  socket.write(["HTTP/1.1 101 Switching Protocols", ...lines, "", ""].join("\r\n"));
  socket.on("error", () => socket.destroy()).pipe(socket);
}

const web = () => http.createServer(answer).on("upgrade", echo);

function behindProxyProtocol(socket) {
  socket.on("error", () => socket.destroy());
  socket.once("data", (data) => {
    const end = data.indexOf("\r\n");
    socket.proxyHeader = data.subarray(0, end).toString();
    socket.pause().unshift(data.subarray(end + 2));
    web().emit("connection", socket);
    socket.resume();
  });
}

for (const port of [8001, 8002, 8003, 8004, 8005]) web().listen(port, "0.0.0.0");
net.createServer(behindProxyProtocol).listen(8081, "0.0.0.0");
https
  .createServer({ cert: pem, key: pem }, answer)
  .on("upgrade", echo)
  .listen(8443, "0.0.0.0", () => console.log("listening"));
