// Calls every target on standard input, and prints for each how many calls were answered. See reach.ts.
const { readFileSync } = require("node:fs");
const net = require("node:net");
const tls = require("node:tls");

const { targets, source, calls, seconds } = JSON.parse(readFileSync(0, "utf8"));

/** A proxy accepts a connection before it turns the client away, so only a reply counts. */
function isAnswered({ address, port, tls: speaksTls, host = address }) {
  return new Promise((resolve) => {
    const plain = net.connect({ host: address, port, localAddress: source });
    const servername = net.isIP(host) ? undefined : host;
    const socket = speaksTls ? tls.connect({ socket: plain, servername, rejectUnauthorized: false }) : plain;
    const end = (answered) => {
      clearTimeout(timer);
      socket.destroy();
      resolve(answered);
    };
    const timer = setTimeout(end, seconds * 1000, false);
    socket.on("data", () => end(true)).on("close", () => end(false));
    socket.on("error", () => end(false));
    socket.write(`GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
  });
}

async function countAnswers([name, target]) {
  const answers = await Promise.all(Array.from({ length: calls }, () => isAnswered(target)));
  return [name, answers.filter(Boolean).length];
}

Promise.all(Object.entries(targets).map(countAnswers)).then((counts) =>
  console.log(JSON.stringify(Object.fromEntries(counts))),
);
