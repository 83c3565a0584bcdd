// A real BIND on loopback, with two views of one zone. The key picks the view.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { succeed } from "./stack";

const prefix = process.env.OPENSTACK_LAB_PREFIX ?? "/opt/openstack-lab";

export const ZONE = "example.test";

const key = (keyName, algorithm) => ({ keyName, algorithm, secret: randomBytes(32).toString("base64") });
export const keys = {
  cluster: key("cluster-key", "hmac-sha256"),
  next: key("next_key.example.test", "hmac-sha512"),
  readOnly: key("read-only", "hmac-sha256"),
};

const configuration = (folder, port) => `
  ${Object.values(keys)
    .map(
      ({ keyName, algorithm, secret }) => `key ${keyName} { algorithm ${algorithm}; secret "${secret}"; };`,
    )
    .join("\n")}
  controls {};
  options {
    directory "${folder}"; pid-file none; session-keyfile none;
    listen-on port ${port} { 127.0.0.1; }; listen-on-v6 { none; };
    recursion no; notify no; dnssec-validation no;
  };
  view signed {
    match-clients { ${Object.values(keys)
      .map(({ keyName }) => `key ${keyName};`)
      .join(" ")} };
    zone ${ZONE} {
      type primary; file "signed.zone"; allow-transfer { any; };
      update-policy {
        grant ${keys.cluster.keyName} zonesub ANY;
        grant ${keys.next.keyName} zonesub A CNAME;
      };
    };
  };
  view unsigned { zone ${ZONE} { type primary; file "unsigned.zone"; }; };
`;

const EMPTY_ZONE = "$TTL 60\n@ SOA ns.invalid. hostmaster 1 60 60 60 60\n@ NS ns.invalid.\n";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `within` is the command that runs another inside a lab. */
export async function startBind({ within = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "kube-foundation-bind-"));
  const port = await freePort();
  writeFileSync(join(folder, "named.conf"), configuration(folder, port));
  for (const view of ["signed", "unsigned"]) writeFileSync(join(folder, `${view}.zone`), EMPTY_ZONE);

  const [program, ...args] = [
    ...within,
    `${prefix}/usr/sbin/named`,
    "-4",
    "-g",
    "-c",
    `${folder}/named.conf`,
  ];
  const named = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(named, "exit");
  await new Promise((resolve, reject) => {
    let log = "";
    named.stderr.on("data", (text) => / running$/m.test((log += text)) && resolve());
    ended.then(() => reject(new Error(`named ended:\n${log}`)), reject);
  });

  const { keyName, algorithm, secret } = keys.cluster;
  return {
    /** The `dns.rfc2136` setting. */
    access: { server: "127.0.0.1", port, ...keys.cluster },

    /** What an administrator does by hand, such as "add api.example.test 60 A 192.0.2.9". */
    edit: (...updates) =>
      succeed([...within, "nsupdate", "-v"], {
        input: [
          `server 127.0.0.1 ${port}`,
          `zone ${ZONE}`,
          `key ${algorithm}:${keyName} ${secret}`,
          ...updates.map((update) => `update ${update}`),
          "send\n",
        ].join("\n"),
      }),

    /** Every record below the zone's top, by a zone transfer, as "api 300 A 192.0.2.1". */
    async records() {
      const input = `@127.0.0.1 -p ${port} -y ${algorithm}:${keyName}:${secret} ${ZONE} AXFR +noall +answer\n`;
      const transfer = await succeed([...within, "dig", "-f", "-"], { input });
      if (!transfer.includes("SOA")) throw new Error(`The zone transfer failed:\n${transfer}`);
      return [...transfer.matchAll(/^(\S+)\.example\.test\.\s+(\d+)\s+IN\s+(\w+)\s+(.+)$/gm)]
        .map((fields) => fields.slice(1).join(" "))
        .sort();
    },

    async stop() {
      named.kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
