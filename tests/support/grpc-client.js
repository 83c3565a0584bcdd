// Holds a gRPC stream, in which each message waits for the answer to the one before. Prints what the server said.
// Usage: node grpc-client.js <address:port> <host> [CA file]
const grpc = require("@grpc/grpc-js");
const { readFileSync } = require("node:fs");

const text = { Serialize: (message) => Buffer.from(message), Deserialize: String };
const codecs = ["request", "response"].flatMap((side) =>
  Object.entries(text).map(([verb, codec]) => [side + verb, codec]),
);
exports.ECHO = {
  echo: { path: "/test.Echo/Echo", requestStream: true, responseStream: true, ...Object.fromEntries(codecs) },
};

if (require.main === module) {
  const [address, host, ca] = process.argv.slice(2);
  const credentials = ca ? grpc.credentials.createSsl(readFileSync(ca)) : grpc.credentials.createInsecure();
  const options = {
    "grpc.default_authority": host,
    "grpc.ssl_target_name_override": host,
    "grpc.enable_http_proxy": 0,
  };
  const call = new (grpc.makeClientConstructor(exports.ECHO))(address, credentials, options).echo();
  const messages = ["one", "two"];
  const sendNext = () => (messages.length > 0 ? call.write(messages.shift()) : call.end());
  call.on("data", (answer) => (console.log(answer), sendNext()));
  call.on("error", ({ details }) => console.log(details));
  sendNext();
}
