// Stands in for a node's servers: answers every request on each port, over TLS on 6443.
// Usage: node answer.js <PEM file with a certificate and its key> <port>...
const { readFileSync } = require("node:fs");
const http = require("node:http");
const https = require("node:https");

const [file, ...ports] = process.argv.slice(2);
const pem = readFileSync(file);

// On this signal, it ends as an API server does: it fails /readyz, and serves on for a while.
let isEnding = false;
process.on("SIGHUP", () => {
  isEnding = true;
  setTimeout(() => process.exit(), 8000);
});

function answer({ socket, url }, response) {
  if (isEnding) response.writeHead(url === "/readyz" ? 500 : 200, { connection: "close" });
  response.end(isEnding && url === "/readyz" ? "[-]shutdown failed: reason withheld\n" : socket.localAddress);
}

for (const port of ports) {
  const server =
    port === "6443" ? https.createServer({ cert: pem, key: pem }, answer) : http.createServer(answer);
  server.listen(Number(port), "0.0.0.0");
}
