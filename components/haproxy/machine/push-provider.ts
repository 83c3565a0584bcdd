import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { hasUnknowns, type Provider } from "../../runtime/provider";
import { revisionOf } from "./files";
import { sha256 } from "../../model/hash";
import { APPLY, BOOTED_WELL, bundle, INSPECT } from "./scripts";
import type { Files } from "../config/syntax";
import { shellWord } from "../../model/shell";
import { type Connection, runOverSsh } from "../../runtime/ssh";
import { BOOTED, waitUntil } from "../../runtime/wait";

export interface PushInputs extends Connection {
  /** By path under /etc. */
  files: Files;
  /** The revision of the files that the machine's user data holds. */
  bootRevision: string;
  /** Changes whenever the machine is rebuilt or restarted. */
  incarnation: string;
  /** How long to wait for the machine to boot. */
  timeoutSeconds: number;
  /** How long the balancer in front takes to send traffic to a machine that has come back. */
  comebackSeconds: number;
}

/** The outputs include the connection, because `read` gets no inputs. */
export interface PushOutputs extends Connection {
  incarnation: string;
  /** What the machine has: a digest for each file. */
  digests: Record<string, string>;
  /** Services that should run and don't. */
  stopped: string[];
}

const asRoot = (script: string) => `sudo bash -c ${shellWord(script)}`;

function outcome({ host, privateKey, incarnation, files }: PushInputs): PushOutputs {
  const digests = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, sha256(text)]));
  return { host, privateKey, incarnation, digests, stopped: [] };
}

const SPARED = "The balancers after it were left alone.";

async function awaitBoot({ host, privateKey, timeoutSeconds }: PushInputs) {
  const reason = await waitUntil({ host, privateKey }, BOOTED, timeoutSeconds);
  if (reason === undefined) return;
  throw new Error(
    `${host.name} can't be given its configuration after ${timeoutSeconds} s: ` +
      `${reason || "cloud-init has not finished"}\n${SPARED} Run \`pulumi up\` again once it answers, ` +
      "or rebuild it by raising its entry in nodeGenerations.",
  );
}

async function push({ host, privateKey, files }: PushInputs) {
  const { status, stderr } = await runOverSsh({ host, privateKey }, asRoot(APPLY), { input: bundle(files) });
  if (status !== 0) throw new Error(`${host.name}: ${stderr.trim() || "the push did not finish"}\n${SPARED}`);
}

async function servesFromFirstBoot(inputs: PushInputs): Promise<boolean> {
  if (inputs.bootRevision !== revisionOf(inputs.files)) return false;
  return (await runOverSsh(inputs, asRoot(BOOTED_WELL), { timeoutSeconds: 90 })).status === 0;
}

function readInspection(printed: string, expected: PushOutputs) {
  const services = ["haproxy", ...("keepalived/keepalived.conf" in expected.digests ? ["keepalived"] : [])];
  const found = [...printed.matchAll(/^([0-9a-f]{64}) {2}(.+)$/gm)]
    .map(([, digest = "", path = ""]) => [path, digest] as const)
    .filter(([path]) => services.some((service) => path.startsWith(`${service}/`)));
  const missing = Object.keys(expected.digests).map((path) => [path, "missing"] as const);
  return {
    digests: Object.fromEntries([...missing, ...found]),
    stopped: services.filter((service) => printed.includes(`stopped ${service}\n`)),
  };
}

export const pushProvider: Provider<PushInputs, PushOutputs> = {
  async create(inputs) {
    await awaitBoot(inputs);
    // A push runs the same script as the first boot, so it either mends a failed boot or reports why it can't.
    if (!(await servesFromFirstBoot(inputs))) await push(inputs);
    return { id: "configuration", outs: outcome(inputs) };
  },

  async diff(_id, olds, news) {
    if (hasUnknowns(news)) return { changes: true };
    const wanted = Object.entries(outcome(news)) as [keyof PushOutputs, unknown][];
    return { changes: wanted.some(([key, value]) => !isDeepStrictEqual(olds[key], value)) };
  },

  async update(_id, olds, news) {
    const outs = outcome(news);
    const onlyConnectionChanged = (["incarnation", "digests", "stopped"] as const).every((key) =>
      isDeepStrictEqual(olds[key], outs[key]),
    );
    if (!onlyConnectionChanged) {
      await awaitBoot(news);
      await push(news);
    }
    if (olds.incarnation !== news.incarnation) await sleep(news.comebackSeconds * 1000);
    return { outs };
  },

  async read(id, props) {
    const { status, stdout, stderr } = await runOverSsh(props, asRoot(INSPECT), { timeoutSeconds: 90 });
    const warn = (text: string) => console.warn(`warning: ${props.host.name}: ${text}`);
    if (status !== 0) {
      warn(`its configuration was not compared, as SSH does not answer (${stderr.trim()})`);
      // Recording HAProxy as stopped makes the next `up` push, and fail if the machine still does not answer.
      return { id, props: { ...props, stopped: ["haproxy"] } };
    }
    const { digests, stopped } = readInspection(stdout, props);
    for (const path of Object.keys(digests).filter((path) => digests[path] !== props.digests[path])) {
      warn(`/etc/${path} is not as the stack left it; \`pulumi up\` restores it`);
    }
    for (const service of stopped) warn(`${service} is not running; \`pulumi up\` starts it`);
    return { id, props: { ...props, digests, stopped } };
  },
};
