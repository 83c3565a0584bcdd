// Stands in for a node's servers: answers every request on each port, over TLS on 6443.
// Usage: node answer.js <PEM file with a certificate and its key> <port>...
const { readFileSync } = require("node:fs");
const http = require("node:http");
const https = require("node:https");

const [file, ...ports] = process.argv.slice(2);
const pem = readFileSync(file);
const answer = ({ socket }, response) => response.end(socket.localAddress);

for (const port of ports) {
  const server =
    port === "6443" ? https.createServer({ cert: pem, key: pem }, answer) : http.createServer(answer);
  server.listen(Number(port), "0.0.0.0");
}
