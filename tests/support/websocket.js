// Keeps a WebSocket open. Each line of input goes out as a frame, and each that comes back is printed.
// Usage: node websocket.js <http or https URL> <host name>
const { createInterface } = require("node:readline");

const [url, host] = process.argv.slice(2);
const handshake = { "sec-websocket-key": "a2V5IG9mIDE2IGJ5dGVzLg==", "sec-websocket-version": 13 };
const headers = { host, connection: "upgrade", upgrade: "websocket", ...handshake };
const FRAME_HEADER = 6;

require(`node:${url.split(":")[0]}`)
  .get(url, { headers, rejectUnauthorized: false })
  .on("response", ({ statusCode }) => console.log(`refused with ${statusCode}`))
  .on("upgrade", (_, socket) => {
    console.log("open");
    socket.on("data", (frame) => console.log(`echo ${frame.subarray(FRAME_HEADER)}`));
    createInterface(process.stdin).on("line", (line) =>
      socket.write(Buffer.from([0x81, 0x80 | line.length, 0, 0, 0, 0, ...Buffer.from(line)])),
    );
    process.stdin.on("end", () => process.exit());
    socket.on("error", () => socket.destroy());
    socket.on("close", () => process.stdout.write("closed\n", () => process.exit()));
  });
