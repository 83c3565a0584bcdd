// A stack on the real engine, in a folder of its own.
import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parse, stringify } from "yaml";
import { encrypterFor, withSecrets } from "./secrets";

export const checkout = join(__dirname, "../..");

/** A line of a stack trace, which no message for users may have. */
export const STACK_TRACE = /^\s+at .*:\d+/m;

/** Runs a program to its end. `output` is both of its streams. */
export function execute([program, ...args], { input = "", ...options } = {}) {
  return new Promise((done) => {
    const child = execFile(program, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      done({
        ok: !error,
        stdout,
        stderr,
        output: stdout + stderr + (stdout || stderr ? "" : (error ?? "")),
      }),
    );
    child.stdin.on("error", () => undefined).end(input);
  });
}

/** The same, but gives the standard output, and throws if the program fails. */
export async function succeed(command, options) {
  const { ok, stdout, output } = await execute(command, options);
  if (!ok) throw new Error(`${command.join(" ")} failed:\n${output}`);
  return stdout;
}

export const stackFiles = ["", "examples"].flatMap((folder) =>
  readdirSync(join(checkout, folder))
    .filter((file) => /^Pulumi\..+\.yaml$/.test(file))
    .map((file) => join(folder, file)),
);

/** The settings in a stack file of the checkout. */
export function settingsOf(file) {
  return parse(readFileSync(join(checkout, file), "utf8")).config;
}

export class TestStack {
  folder = mkdtempSync(join(tmpdir(), "kube-foundation-test-"));

  /**
   * `within` is the command that runs another inside a lab. Unless the stack `refreshes`, it lacks the project's
   * `refresh: always`, which doubles the time of a run.
   */
  constructor(name, { within = [], env = {}, program = "index.ts", refreshes = false } = {}) {
    this.name = name;
    this.within = within;
    this.env = {
      ...process.env,
      // Without `metadata=skip`, a run that is killed while it saves can leave a state that Pulumi won't open.
      PULUMI_BACKEND_URL: `file://${this.folder}?metadata=skip`,
      PULUMI_CONFIG_PASSPHRASE: "for tests",
      PULUMI_HOME: join(this.folder, "home"),
      PULUMI_DEBUG_COMMANDS: "true",
      PWD: this.folder,
      ...env,
    };
    const { options, ...project } = parse(readFileSync(join(checkout, "Pulumi.yaml"), "utf8"));
    writeFileSync(
      join(this.folder, "Pulumi.yaml"),
      stringify({ ...project, ...(refreshes && { options }), main: resolve(checkout, program) }),
    );
  }

  static async create(name, settings, options) {
    const stack = new TestStack(name, options);
    await succeed(...stack.command(["stack", "init", name]));
    return stack.configure(settings);
  }

  get file() {
    return join(this.folder, `Pulumi.${this.name}.yaml`);
  }

  /** Replaces all settings. It encrypts those that must be, or else those that `isSecret` picks. */
  configure(settings, isSecret = undefined) {
    const { encryptionsalt } = parse(readFileSync(this.file, "utf8"));
    const config = withSecrets(
      settings,
      encrypterFor(this.env.PULUMI_CONFIG_PASSPHRASE, encryptionsalt),
      isSecret,
    );
    writeFileSync(this.file, stringify({ encryptionsalt, config }, { aliasDuplicateObjects: false }));
    return this;
  }

  command(args) {
    return [[...this.within, "pulumi", "--non-interactive", ...args], { cwd: this.folder, env: this.env }];
  }

  pulumi(...args) {
    return execute(...this.command(args));
  }

  /**
   * Runs `up`, `preview`, `refresh` or `destroy`, whether or not it fails. `changes` has a sorted line such as
   * "create Instance workers-4" for each resource that changed, and `events` is the engine's own log.
   */
  async attempt(verb, ...args) {
    const log = join(this.folder, "events.json");
    writeFileSync(log, "");
    const atOnce = verb === "preview" ? [] : ["--yes", "--skip-preview"];
    const result = await this.pulumi(verb, ...atOnce, "--event-log", log, ...args);
    const events = readFileSync(log, "utf8").split("\n").filter(Boolean).map(JSON.parse);
    const changes = events
      .map((event) => event.resourcePreEvent?.metadata)
      .filter((step) => step && ["create", "update", "replace", "delete"].includes(step.op))
      .filter(({ type }) => !/^(pulumi|kube-foundation):/.test(type))
      .map(({ op, type, urn }) => `${op} ${type.split(":").at(-1)} ${urn.split("::").at(-1)}`);
    return { ...result, events, changes: changes.sort() };
  }

  async require(verb, ...args) {
    const result = await this.attempt(verb, ...args);
    if (!result.ok) throw new Error(`pulumi ${verb} failed:\n${result.output}`);
    return result;
  }

  up = (...args) => this.require("up", ...args);
  preview = (...args) => this.require("preview", ...args);
  refresh = (...args) => this.require("refresh", ...args);
  destroy = (...args) => this.require("destroy", ...args);

  /** What a preview that has to fail says. */
  async refusal() {
    const { ok, output } = await this.attempt("preview");
    if (ok) throw new Error(`The preview was not refused:\n${output}`);
    return output;
  }

  async outputs() {
    return JSON.parse(await succeed(...this.command(["stack", "output", "--json", "--show-secrets"])));
  }

  /** The state as it is stored, with secrets encrypted unless `--show-secrets` is given. */
  state(...options) {
    return succeed(...this.command(["stack", "export", ...options]));
  }

  importState(text) {
    const [command, options] = this.command(["stack", "import"]);
    return succeed(command, { ...options, input: text });
  }

  /** `edit` gets the state's resources, and gives those that take their place. */
  async editState(edit) {
    const state = JSON.parse(await this.state());
    state.deployment.resources = edit(state.deployment.resources);
    await this.importState(JSON.stringify(state));
  }

  /** Has the state say that each certificate that the stack has issued ends in so many days. */
  ageCertificates(daysLeft) {
    const validityEndTime = new Date(Date.now() + daysLeft * 86_400_000).toISOString();
    const aged = (each) => ({ ...each, outputs: { ...each.outputs, validityEndTime } });
    return this.editState((all) =>
      all.map((each) => (each.type.endsWith(":LocallySignedCert") ? aged(each) : each)),
    );
  }

  remove() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
