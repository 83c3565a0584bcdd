// Someone else's project, which installs the package.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { devDependencies } from "../../package.json";
import { checkout, succeed } from "./stack";

// With the older resolution that many Pulumi projects have, which knows no `exports`.
const TSCONFIG = {
  compilerOptions: { strict: true, target: "es2020", module: "commonjs", moduleResolution: "node" },
};

const SOURCES = {
  async "the tarball"(folder) {
    const pack = ["npm", "pack", "--silent", "--pack-destination", folder];
    return join(folder, (await succeed(pack, { cwd: checkout })).trim());
  },
  // This is what has been committed.
  "a git URL": () => `git+file://${checkout}`,
};

const pinned = (name) => `${name}@${devDependencies[name]}`;

export class Consumer {
  folder = mkdtempSync(join(tmpdir(), "kube-foundation-consumer-"));
  /** Variables for npm and for the stack. */
  env = {};

  /** With what the library needs on libvirt. */
  async start(source, sdk = pinned("@pulumi/pulumi")) {
    writeFileSync(join(this.folder, "package.json"), "{}");
    writeFileSync(join(this.folder, "tsconfig.json"), JSON.stringify(TSCONFIG));
    const peers = ["@pulumi/random", "@pulumi/tls", "typescript", "@types/node"];
    await this.install(await SOURCES[source](this.folder), sdk, ...peers.map(pinned));
  }

  addOpenStack() {
    return this.install(pinned("@pulumi/openstack"));
  }

  install(...packages) {
    return succeed(["npm", "install", "--no-audit", "--prefer-offline", ...packages], {
      cwd: this.folder,
      env: { ...process.env, ...this.env },
    });
  }

  /** Gives the options of a stack that runs this program. */
  write(program) {
    writeFileSync(join(this.folder, "index.ts"), program);
    return { program: join(this.folder, "index.ts"), env: this.env };
  }

  remove() {
    rmSync(this.folder, { recursive: true });
  }
}
