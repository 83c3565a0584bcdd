// Sends requests exactly as they are written, which curl would tidy up, and prints `[{ status, body }]`.
// Usage: node raw-client.js <address> <own address>, with a JSON list on standard input. In it, a text goes to
// port 80 as an HTTP/1 request's head, and a list of [name, value] to port 443 as the fields of an HTTP/2 request.
const { once } = require("node:events");
const { readFileSync } = require("node:fs");
const net = require("node:net");
const tls = require("node:tls");

const [host, localAddress] = process.argv.slice(2);
const [DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY] = [0, 1, 3, 4, 7];
const [END_STREAM, END_HEADERS] = [1, 4];

async function overHttp1(head) {
  const socket = net.connect({ host, port: 80, localAddress });
  socket.write(`${head}\r\nConnection: close\r\n\r\n`);
  let answer = "";
  for await (const data of socket) if ((answer += data).startsWith("HTTP/1.1 101")) break;
  return { status: Number(answer.split(" ")[1] ?? 0), body: answer.slice(answer.indexOf("\r\n\r\n") + 4) };
}

function frame(type, flags, stream, payload = Buffer.alloc(0)) {
  const head = Buffer.from([0, 0, 0, type, flags, 0, 0, 0, stream]);
  head.writeUIntBE(payload.length, 0, 3);
  return Buffer.concat([head, payload]);
}

/** Gives only the body, as the status would take an HPACK decoder. Names and values are below 127 bytes. */
async function overHttp2(fields) {
  const socket = tls.connect({
    host,
    port: 443,
    localAddress,
    ALPNProtocols: ["h2"],
    rejectUnauthorized: false,
  });
  await once(socket, "secureConnect");
  const literal = (text) => [text.length, ...Buffer.from(text)];
  const block = Buffer.from(fields.flatMap(([name, value]) => [0, ...literal(name), ...literal(value)]));
  socket.write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
  socket.write(Buffer.concat([frame(SETTINGS, 0, 0), frame(HEADERS, END_STREAM | END_HEADERS, 1, block)]));

  let [unread, body] = [Buffer.alloc(0), ""];
  for await (const data of socket) {
    unread = Buffer.concat([unread, data]);
    while (unread.length >= 9 && unread.length >= 9 + unread.readUIntBE(0, 3)) {
      const [end, type, flags] = [9 + unread.readUIntBE(0, 3), unread[3], unread[4]];
      if (type === DATA) body += unread.subarray(9, end);
      if (type === RST_STREAM || type === GOAWAY || (type <= HEADERS && flags & END_STREAM)) return { body };
      unread = unread.subarray(end);
    }
  }
  return { body };
}

(async () => {
  const answers = [];
  for (const request of JSON.parse(readFileSync(0, "utf8")))
    answers.push(await (typeof request === "string" ? overHttp1(request) : overHttp2(request)));
  console.log(JSON.stringify(answers));
})();
