// Reads the stack's state from the standard input, writes the SSH files, waits for the machines, and says how to
// log in. The arguments, if any, are a prefix for commands that must reach the machines, such as `ip netns exec
// NAME`.
const { execFileSync, spawnSync } = require("node:child_process");
const { existsSync, mkdirSync, writeFileSync } = require("node:fs");
const { join, resolve } = require("node:path");
const { json } = require("node:stream/consumers");
const { quoteIfNeeded } = require("../../dist/model/shell");
const { stackOf } = require("../../dist/cli/state");
const { BOOTED } = require("../../dist/runtime/wait");
const { waitFor } = require("./wait");

const within = process.argv.slice(2);

/** `sshConfig` names its files relative to the current folder. This copy works from any. */
function writeSshFiles({ cluster, sshConfig, sshPrivateKey, knownHosts }) {
  const folder = resolve(".local/ssh");
  const write = (name, text) => writeFileSync(join(folder, name), text, { mode: 0o600 });
  mkdirSync(folder, { recursive: true });
  write(`${cluster.name}.key`, sshPrivateKey);
  write(`${cluster.name}.known_hosts`, knownHosts);

  const escaped = folder.replaceAll("%", "%%").replace(/["\\]/g, "\\$&");
  write(
    "config",
    sshConfig.replace(/(IdentityFile|UserKnownHostsFile) "/g, (start) => `${start}${escaped}/`),
  );
  return join(folder, "config");
}

/** The kubectl on the PATH, or else a copy of a node's, which is fetched only once. */
function findKubectl([program, ...login]) {
  if (spawnSync("kubectl", ["version", "--client"]).status === 0) return "kubectl";
  const copy = resolve(".local/kubectl");
  if (existsSync(copy)) return copy;
  const bytes = execFileSync(program, [...login, 'cat "$(command -v kubectl)"'], { maxBuffer: 2 ** 30 });
  writeFileSync(copy, bytes, { mode: 0o700 });
  return copy;
}

async function kubectlLines({ kubeconfig }, ssh) {
  if (!kubeconfig) return [];
  const file = resolve(".local/kubeconfig");
  writeFileSync(file, kubeconfig, { mode: 0o600 });
  const command = [...within, findKubectl(ssh), "--kubeconfig", file, "get", "nodes"];
  await waitFor("Kubernetes", command);
  return ["", "To use Kubernetes:", "", `  ${command.map(quoteIfNeeded).join(" ")}`];
}

/** A call of the first route, which needs no DNS record. Without a route, HAProxy answers 404. */
function ingressLines({ cluster: { ingressAddress }, ingressCaCertificate }, stack) {
  if (!ingressAddress) return [];
  const [name = "*/"] = stack.components().flatMap(({ summary }) => Object.keys(summary.routes ?? {}));
  const tls = stack.setting(`ingress.routes[${name}].tls`) ?? "none";
  const [pattern, path = "/"] = name.split(/(\/.*)/s);
  const host = pattern === "*" ? ingressAddress : pattern.replace("*", "www");
  const [scheme, port] = tls === "none" ? ["http", 80] : ["https", 443];
  const options = pattern === "*" ? [] : ["--resolve", `${host}:${port}:${ingressAddress}`];
  if (tls === "generate") {
    writeFileSync(".local/ca.pem", ingressCaCertificate);
    options.push("--cacert", resolve(".local/ca.pem"));
  } else if (tls !== "none") options.push("--insecure");
  const command = [...within, "curl", "--noproxy", "*", ...options, `${scheme}://${host}${path}`];
  return [
    "",
    `The ingress is at ${ingressAddress}. To call it:`,
    "",
    `  ${command.map(quoteIfNeeded).join(" ")}`,
  ];
}

function table(rows) {
  const width = (column) => Math.max(...rows.map((row) => row[column].length));
  return rows.map((row) => `  ${row.map((cell, i) => cell.padEnd(width(i))).join("   ")}`.trimEnd());
}

json(process.stdin).then(async (exported) => {
  const stack = stackOf(exported);
  const [{ outputs }] = stack.all("pulumi:pulumi:Stack");
  const { name, apiEndpoint, nodes } = outputs.cluster;
  const client = [...within, "ssh", "-F", writeSshFiles(outputs)];
  for (const machine of outputs.sshConfig.match(/(?<=^Host )\S+/gm)) {
    await waitFor(machine, [...client, "-o", "BatchMode=yes", machine, BOOTED]);
  }
  const ssh = [...client, nodes[0].name];
  const lines = [
    "",
    outputs.kubeconfig
      ? `Kubernetes runs on the machines of ${name}.`
      : `The machines of ${name} are up. Its API endpoint, once Kubernetes is installed, is ${apiEndpoint}.`,
    "",
    ...table([["NODE", "ROLE", "ADDRESS"], ...nodes.map((node) => [node.name, node.role, node.address])]),
    "",
    "To change them, edit Pulumi.dev.yaml and run `npm start` again. `npm stop` removes them.",
    "`npm run preview -- dev` says what an edit would do, and `npm run status -- dev` whether all is well.",
    "To run `pulumi` or `virsh` on them yourself, first run `. .local/env`. To log in:",
    "",
    `  ${ssh.map(quoteIfNeeded).join(" ")}`,
    ...(await kubectlLines(outputs, ssh)),
    ...ingressLines(outputs, stack),
  ];
  console.log(lines.join("\n"));
});
