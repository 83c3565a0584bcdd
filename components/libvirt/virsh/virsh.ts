import { XMLParser } from "fast-xml-parser";
import { randomUUID } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { shellWord } from "../../model/shell";
import { run } from "../../runtime/run";
import { adviceOn } from "./advice";

/** `virsh` failed. Its text follows the daemon's language, so it is shown and never interpreted. */
export class VirshError extends Error {}

/** The inputs that every resource of this driver has. */
export interface OnHost {
  uri: string;
  /**
   * The stack's owner id: a random value in the names and metadata of all that the stack makes on the host. States
   * store it under this name, and messages call it the stack's mark.
   */
  mark: string;
}

const LISTINGS = {
  domain: ["list", "--all", "--name"],
  network: ["net-list", "--all", "--name"],
  pool: ["pool-list", "--all", "--name"],
};

const REPEATED = new Set([
  "disk",
  "interface",
  "graphics",
  "host",
  "hostname",
  "ip",
  "forwarder",
  "rule",
  "txt",
]);
const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "",
  textNodeName: "text",
  parseTagValue: false,
  isArray: (name, _path, _isLeaf, isAttribute) => !isAttribute && REPEATED.has(name),
});

/** A document's root element, with its attributes and children as properties. */
export function rootOf<Root>(xml: string): Root {
  return Object.values(parser.parse(xml) as object)[0] as Root;
}

/** Long enough for an image to reach a remote host, or a filter every machine of a large cluster. */
const LONGEST_COMMAND_SECONDS = 4 * 3600;
const LONG_COMMANDS = new Set(["vol-upload", "nwfilter-define"]);

/** Each command logs in anew, and a remote sshd turns clients away when more than 10 do so at once. */
const fewAtOnce = pLimit(6);

/** The questions of one call are a single argument, which Linux limits to 128 KiB. */
const QUESTIONS_IN_A_CALL = 200;

/** One libvirt daemon, through its command-line client. */
export class Virsh {
  constructor(readonly uri: string) {}

  run(...command: string[]): Promise<string> {
    return this.call(`${command[0]}`, command);
  }

  /**
   * Asks many questions in few calls. Each must change nothing, and print something if it succeeds. A question without
   * an answer goes to `askAlone`, which by default throws the question's own error.
   */
  async askEach(
    questions: string[][],
    askAlone = (question: string[]) => this.run(...question),
  ): Promise<string[]> {
    const separator = randomUUID();
    const answers: string[] = [];
    while (answers.length < questions.length) {
      const some = questions.slice(answers.length, answers.length + QUESTIONS_IN_A_CALL);
      // virsh splits a single argument into commands as a shell would, and goes on after one that fails.
      const script = some.map((words) => `${words.map(shellWord).join(" ")}; echo ${separator}`).join("; ");
      const printed = (await this.call(`${some[0]?.[0]}`, [script])).split(separator);
      answers.push(...(await Promise.all(some.map((each, i) => printed[i]?.trim() || askAlone(each)))));
    }
    return answers;
  }

  private async call(verb: string, words: string[]): Promise<string> {
    const timeoutSeconds = LONG_COMMANDS.has(verb) ? LONGEST_COMMAND_SECONDS : undefined;
    const args = ["--quiet", "--connect", this.uri, ...words];
    const { status, stdout, stderr } = await fewAtOnce(() => run("virsh", args, { timeoutSeconds }));
    if (status === 0) return stdout.trim();
    throw new VirshError(
      `virsh ${verb} failed on ${this.uri}:\n${stderr.trim() || "it did not end"}${adviceOn(stderr)}`,
    );
  }

  async lines(...command: string[]): Promise<string[]> {
    const lines = (await this.run(...command)).split("\n");
    return lines.map((line) => line.trim()).filter(Boolean);
  }

  /** The root element that a command prints. */
  async xml<Root>(...command: string[]): Promise<Root> {
    return rootOf(await this.run(...command));
  }

  /** Runs a command whose last argument is a file of XML. */
  send(xml: string, ...command: string[]): Promise<string> {
    return inScratchFolder(async (folder) => {
      await writeFile(join(folder, "definition.xml"), xml);
      return this.run(...command, join(folder, "definition.xml"));
    });
  }

  /** Only a listing that succeeds can say that something is gone. An unreachable daemon throws. */
  async has(kind: keyof typeof LISTINGS, name: string, ...filters: string[]): Promise<boolean> {
    return (await this.lines(...LISTINGS[kind], ...filters)).includes(name);
  }

  async isActive(kind: keyof typeof LISTINGS, name: string): Promise<boolean> {
    return (await this.lines(...LISTINGS[kind].filter((word) => word !== "--all"))).includes(name);
  }

  /**
   * The error for an update whose object is gone. An update never recreates one, as only a refresh can tell whether
   * that is safe.
   */
  missing(what: string): Error {
    return new Error(
      `${what} is not on ${this.uri}. Run \`pulumi up --refresh\`, which finds out what became of it.`,
    );
  }
}

/** Runs `work` with a folder that only this user can read, and removes the folder afterwards. */
export async function inScratchFolder<T>(work: (folder: string) => Promise<T>, under = tmpdir()): Promise<T> {
  const folder = await mkdtemp(join(under, "kube-foundation-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
