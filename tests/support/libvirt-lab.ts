// A private libvirt host in a network namespace of its own. See labs/libvirt.md.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout, execute, succeed, TestStack } from "./stack";

const script = join(checkout, "labs/libvirt-lab");
const cache = "/var/tmp/kube-foundation-labs";

/** The path of a guest image, which is built if it is missing. `verb` is the lab's command for it. */
export async function labImage(name = "debian", verb = "image") {
  const image = join(cache, `${name}.qcow2`);
  if (existsSync(image)) return image;
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "build-"));
  await succeed([script, verb, folder]);
  renameSync(join(folder, `images/${name}.qcow2`), image);
  rmSync(folder, { recursive: true });
  return image;
}

export class LibvirtLab {
  folder = mkdtempSync("/var/tmp/libvirt-lab-");
  stacks = [];

  static async start() {
    const lab = new LibvirtLab();
    await succeed([script, "start", lab.folder]);
    const exported = (await succeed([script, "env", lab.folder])).matchAll(/export (\w+)='(.*)'/g);
    const variables = Object.fromEntries([...exported].map(([, name, value]) => [name, value]));
    lab.uri = variables.LIBVIRT_DEFAULT_URI;
    lab.namespace = variables.LAB_NETNS;
    /** The command that runs another where the guests can be reached. */
    lab.within = variables.LAB_EXEC.split(" ");
    return lab;
  }

  /** A stack on this host. It goes when the lab stops. */
  async stack(name, settings, options = {}) {
    const env = { LIBVIRT_DEFAULT_URI: this.uri, ...options.env };
    const stack = await TestStack.create(name, settings, { within: this.within, ...options, env });
    this.stacks.push(stack);
    return stack;
  }

  /** Runs a program beside the guests. It must succeed. */
  async run(...command) {
    return (await succeed([...this.within, ...command])).trim();
  }

  attempt(...command) {
    return execute([...this.within, ...command]);
  }

  async virsh(...args) {
    const env = { ...process.env, LC_ALL: "C" };
    return (await succeed(["virsh", "--quiet", "--connect", this.uri, ...args], { env })).trim();
  }

  /** The names of the domains, networks, pools and network filters on the host. */
  async inventory() {
    const listings = [["list"], ["net-list"], ["pool-list"]].map(([list]) =>
      this.virsh(list, "--all", "--name"),
    );
    const filters = (await this.virsh("nwfilter-list")).replace(/^\s*\S+/gm, "");
    return [...(await Promise.all(listings)), filters].join("\n").split(/\s+/).filter(Boolean).sort();
  }

  /** Where a path of the lab's host is on this machine. */
  pathOf(path) {
    return join(this.folder, "host", path);
  }

  /** Gives a function that runs a command on a machine of the stack, by the stack's own SSH outputs. */
  async sshTo(stack, within = this.within) {
    const { cluster, sshPrivateKey, sshConfig, knownHosts } = await stack.outputs();
    writeFileSync(join(stack.folder, `${cluster.name}.key`), sshPrivateKey, { mode: 0o600 });
    writeFileSync(join(stack.folder, `${cluster.name}.known_hosts`), knownHosts);
    writeFileSync(join(stack.folder, "ssh_config"), sshConfig);
    const options = { cwd: stack.folder, env: stack.env };
    return async (machine, command) =>
      (
        await succeed(
          [...within, "ssh", "-F", "ssh_config", "-o", "BatchMode=yes", machine, command],
          options,
        )
      ).trim();
  }

  async stop() {
    await succeed([script, "stop", this.folder]);
    for (const stack of this.stacks) stack.remove();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** User data that answers on port 6443 like an API server, with the machine's host name. */
export const apiStandIn = {
  write_files: [
    {
      path: "/usr/local/bin/api-stand-in",
      permissions: "0755",
      content: `#!/usr/bin/python3
import http.server, socket, ssl
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = socket.gethostname().encode()
        self.send_response(200)
        self.send_header("Content-Length", len(name))
        self.end_headers()
        self.wfile.write(name)
    def log_message(self, *_): pass
class Server(http.server.ThreadingHTTPServer):
    def handle_error(self, *_): pass
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("/etc/api-stand-in.pem")
server = Server(("", 6443), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
`,
    },
    {
      path: "/etc/systemd/system/api-stand-in.service",
      content: "[Service]\nExecStart=/usr/local/bin/api-stand-in\n[Install]\nWantedBy=multi-user.target\n",
    },
  ],
  runcmd: [
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api " +
      "-keyout /etc/api-stand-in.pem -out /etc/api-stand-in.pem",
    "systemctl enable --now api-stand-in",
  ],
};

export { eventually } from "./eventually";
