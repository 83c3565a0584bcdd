// A copy of the checkout, as someone who has just cloned it has, for `npm start` and `npm stop`.
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkout, execute, succeed } from "./stack";

/** Nothing listens here, so no download leaves the machine. */
const NOWHERE = "http://127.0.0.1:1";

export class Clone {
  // With a space and a quote, as people's folders have.
  folder = mkdtempSync(join(tmpdir(), "kube-foundation jo's clone-"));

  /** `within` is the command that runs another inside a lab. */
  constructor({ within = [], env = {} } = {}) {
    this.within = within;
    this.env = {
      PATH: process.env.PATH,
      HOME: join(this.folder, ".git/home"),
      npm_config_update_notifier: "false",
      KUBE_FOUNDATION_PULUMI_RELEASES: NOWHERE,
      KUBE_FOUNDATION_IMAGE_URL: `${NOWHERE}/debian.qcow2`,
      PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES: `.*=${NOWHERE}`,
      ...env,
    };
  }

  static async create(options) {
    const clone = new Clone(options);
    const files = await succeed(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
      cwd: checkout,
    });
    for (const file of [...files.split("\0"), "dist"].filter((file) => file && existsSync(file))) {
      cpSync(join(checkout, file), clone.path(file), { recursive: true, preserveTimestamps: true });
    }
    const modules = join(checkout, "node_modules");
    const linked = await execute(["cp", "--archive", "--link", modules, clone.folder]);
    if (!linked.ok) await succeed(["cp", "--archive", modules, clone.folder]);
    await succeed(["sh", "-c", "git init --quiet && git add ."], { cwd: clone.folder });
    return clone;
  }

  path(file) {
    return join(this.folder, file);
  }

  editSettings(edit) {
    writeFileSync(this.path("Pulumi.dev.yaml"), edit(readFileSync(this.path("Pulumi.dev.yaml"), "utf8")));
  }

  /** Runs a line as a user would type it, whether or not it fails. */
  attempt(line, env = {}) {
    return execute([...this.within, "bash", "-c", line], { cwd: this.folder, env: { ...this.env, ...env } });
  }

  async run(line, env) {
    const result = await this.attempt(line, env);
    if (!result.ok) throw new Error(`${line} failed:\n${result.output}`);
    return result;
  }

  /** The folder outside the checkout that `npm start` has chosen. */
  workFolder() {
    return readFileSync(this.path(".local/choices"), "utf8").match(/^work_folder=(.*)/m)[1];
  }

  async remove() {
    await this.attempt("npm stop");
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** The SSH command, which is the last thing that `npm start` prints. */
export const loginIn = ({ stdout }) => stdout.trim().split("\n").at(-1).trim();
