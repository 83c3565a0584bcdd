// A private libvirt host in a network namespace of its own. See labs/libvirt.md.
import { type ChildProcess, spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { sshTo } from "./ssh";
import { checkout, execute, succeed, TestStack } from "./stack";

export const labScript = join(checkout, "labs/libvirt-lab");
const cache = "/var/tmp/kube-foundation-labs";

/** The path of a guest image, which is built if it is missing. */
export async function labImage(name = "debian") {
  const verb = name === "debian" ? "image" : `image-${name}`;
  const image = join(cache, `${name}.qcow2`);
  if (existsSync(image)) return image;
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "build-"));
  await succeed([labScript, verb, folder]);
  for (const made of readdirSync(join(folder, "images")).sort()) {
    rmSync(join(cache, made), { recursive: true, force: true });
    renameSync(join(folder, "images", made), join(cache, made));
  }
  rmSync(folder, { recursive: true });
  return image;
}

/** LIBVIRT_DRIVER=provider points the tests at that driver. */
export const onProviderDriver = process.env.LIBVIRT_DRIVER === "provider";

function onChosenDriver(settings) {
  if (!onProviderDriver || settings.backend !== "libvirt") return settings;
  return { ...settings, libvirt: { driver: "provider", emulate: true, ...settings.libvirt } };
}

export class LibvirtLab {
  readonly uri: string;
  readonly namespace: string;
  /** The command that runs another where the guests can be reached. */
  readonly within: string[];
  private readonly stacks: TestStack[] = [];
  private readonly namespaces: string[] = [];
  private readonly servers: ChildProcess[] = [];

  private constructor(
    readonly folder: string,
    exports: string,
  ) {
    const variable = (name: string) => new RegExp(`${name}='(.*)'`).exec(exports)?.[1] ?? "";
    this.uri = variable("LIBVIRT_DEFAULT_URI");
    this.namespace = variable("LAB_NETNS");
    this.within = variable("LAB_EXEC").split(" ");
  }

  static async start() {
    const folder = mkdtempSync("/var/tmp/libvirt-lab-");
    await succeed([labScript, "start", folder]);
    return new LibvirtLab(folder, await succeed([labScript, "env", folder]));
  }

  /** A stack on this host. It goes when the lab stops. */
  async stack(name: string, settings: object, options: ConstructorParameters<typeof TestStack>[1] = {}) {
    const env = { LIBVIRT_DEFAULT_URI: this.uri, ...options.env };
    const stack = await TestStack.create(name, settings, { within: this.within, ...options, env });
    this.stacks.push(stack);
    const configure = stack.configure.bind(stack);
    stack.configure = (given, isSecret) => configure(onChosenDriver(given), isSecret);
    return stack.configure(settings);
  }

  /** Runs a program beside the guests. It must succeed. */
  async run(...command: string[]): Promise<string> {
    return (await succeed([...this.within, ...command])).trim();
  }

  /** Runs a program among the mounts of the lab's host. */
  onHost(...command: string[]): Promise<string> {
    const [pid = ""] = readFileSync(join(this.folder, "pid"), "utf8").split(" ");
    return succeed(["nsenter", "--target", pid, "--mount", ...command]);
  }

  attempt(...command: string[]) {
    return execute([...this.within, ...command]);
  }

  /** Runs a program beside the guests until the lab stops. */
  serve(...command: string[]): void {
    const [program = "", ...args] = [...this.within, ...command];
    this.servers.push(spawn(program, args, { stdio: "ignore" }));
  }

  /** Makes another network namespace, which goes when the lab stops. */
  async addNamespace(name: string): Promise<string> {
    const namespace = `${this.namespace}-${name}`;
    await succeed(["ip", "netns", "add", namespace]);
    this.namespaces.push(namespace);
    return namespace;
  }

  async virsh(...args: string[]): Promise<string> {
    const env = { ...process.env, LC_ALL: "C" };
    return (await succeed(["virsh", "--quiet", "--connect", this.uri, ...args], { env })).trim();
  }

  /** Makes something that no stack owns, with a command such as `net-define`. */
  async define(verb: string, xml: string): Promise<void> {
    writeFileSync(join(this.folder, "foreign.xml"), xml);
    await this.virsh(verb, join(this.folder, "foreign.xml"));
  }

  /** The names of the domains, networks, pools and network filters on the host. */
  async inventory(): Promise<string[]> {
    const listings = ["list", "net-list", "pool-list"].map((list) => this.virsh(list, "--all", "--name"));
    const filters = (await this.virsh("nwfilter-list")).replace(/^\s*\S+/gm, "");
    return [...(await Promise.all(listings)), filters].join("\n").split(/\s+/).filter(Boolean).sort();
  }

  /** The disks, images, seeds and console logs in the folders of the stacks' own pools. */
  files(): string[] {
    return ["/var/lib/libvirt/images", "/var/log/libvirt/qemu"]
      .map((folder) => this.pathOf(folder))
      .flatMap((folder) => (existsSync(folder) ? readdirSync(folder, { recursive: true }) : []))
      .map(String)
      .filter((path) => /-[0-9a-f]{8}\b/.test(path))
      .sort();
  }

  /** Where a path of the lab's host is on this machine. */
  pathOf(path: string): string {
    return join(this.folder, "host", path);
  }

  sshTo(stack: TestStack, within = this.within) {
    return sshTo(stack, within);
  }

  async stop(): Promise<void> {
    for (const server of this.servers) server.kill();
    await succeed([labScript, "stop", this.folder]);
    for (const namespace of this.namespaces) await succeed(["ip", "netns", "delete", namespace]);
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
import http.server, os, socket, ssl
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = socket.gethostname().encode()
        leaving = self.path == "/readyz" and os.path.exists("/run/shutting-down")
        if leaving: name = b"[-]shutdown failed: reason withheld"
        self.send_response(500 if leaving else 200)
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
