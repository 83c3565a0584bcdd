// Servers that speak only HTTP/2: gRPC on 9001, pages on 9002, and the same two over TLS on 9003 and 9004.
// Usage: node http2-server.js <PEM file with a certificate and its key>
const grpc = require("@grpc/grpc-js");
const { readFileSync } = require("node:fs");
const http2 = require("node:http2");
const { ECHO } = require("./grpc-client");

const pem = readFileSync(process.argv[2]);

function answer({ httpVersion, socket }, response) {
  response.end(JSON.stringify({ httpVersion, serverName: socket.servername }));
}
http2.createServer(answer).listen(9002, "0.0.0.0");
http2.createSecureServer({ cert: pem, key: pem }, answer).listen(9004, "0.0.0.0");

function echo(call) {
  call.on("data", (message) => call.write(`echo ${message}`));
  call.on("end", () => call.emit("error", { code: grpc.status.ABORTED, details: "from the trailers" }));
}
const server = new grpc.Server();
server.addService(ECHO, { echo });
const withTls = grpc.ServerCredentials.createSsl(null, [{ private_key: pem, cert_chain: pem }]);
server.bindAsync("0.0.0.0:9001", grpc.ServerCredentials.createInsecure(), () =>
  server.bindAsync("0.0.0.0:9003", withTls, () => console.log("listening")),
);
