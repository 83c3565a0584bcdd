import { poll } from "../../runtime/poll";
import { changedKeys, type Provider } from "../../runtime/provider";
import { type Connection, noAnswer, runOverSsh, SSH_FAILED } from "../../runtime/ssh";
import { BOOT_RESULT, CLOUD_INIT_ENDED } from "../../runtime/wait";
import type { ConsoleLog } from "./driver";
import { consoleTail } from "../virsh/console-log";
import { Virsh } from "../virsh/virsh";

export interface BootOutputs {
  /** Changes whenever the machine may have been rebuilt or restarted. */
  incarnation: string;
  diskGiB: number;
}

export interface BootInputs extends BootOutputs, Connection {
  timeoutSeconds: number;
  consoleLog?: ConsoleLog;
}

/** Waits up to 20 s within one SSH session, because frequent logins would slow the machine's boot. */
const SHOW_RESULT = `sudo sh -c 'for _ in 1 2 3 4 5 6 7 8 9 10; do ${CLOUD_INIT_ENDED} && exec cat ${BOOT_RESULT}; sleep 2; done'`;

/** Grows the root file system of a running machine, as cloud-init would at the next boot. */
const FILL_DISK = ["growpart", "resizefs"]
  .map((module) => `sudo cloud-init single --name ${module} --frequency always`)
  .join(" && ");

const REPORT_EVERY_SECONDS = 30;
const CONSOLE_LINES = 30;

function errorsIn(result: string): string[] | undefined {
  try {
    return (JSON.parse(result.slice(result.indexOf("{"))) as { v1: { errors: string[] } }).v1.errors;
  } catch {
    return undefined;
  }
}

/** An unreachable daemon counts as "not switched off", since this check only serves to end a wait early. */
async function isSwitchedOff({ uri, domain }: ConsoleLog): Promise<boolean> {
  return !(await new Virsh(uri).isActive("domain", domain).catch(() => true));
}

/** Waits for the boot to end, and says why it failed if it did. */
async function watch(inputs: BootInputs): Promise<string | undefined> {
  const { host, timeoutSeconds, consoleLog } = inputs;
  const start = Date.now();
  let reported = { stage: "", seconds: 0 };

  async function look() {
    const { status, stdout, stderr } = await runOverSsh(inputs, SHOW_RESULT, { timeoutSeconds: 90 });
    const seconds = Math.round((Date.now() - start) / 1000);
    const errors = errorsIn(stdout);
    const answers = status !== SSH_FAILED && status !== null;
    const stage = answers ? "cloud-init to finish" : `SSH at ${host.address}`;
    const isReportDue = stage !== reported.stage || seconds >= reported.seconds + REPORT_EVERY_SECONDS;
    // libvirt is not asked on every round, as a virsh for each machine takes processor time from the booting guests.
    const asksLibvirt = !errors && !answers && (isReportDue || seconds >= timeoutSeconds);
    const isOff = asksLibvirt && consoleLog !== undefined && (await isSwitchedOff(consoleLog));
    return { errors, answers, stderr, seconds, stage, isReportDue, isOff };
  }

  const { errors, answers, stderr, seconds, isOff } = await poll(look, {
    until: ({ errors, isOff }) => errors !== undefined || isOff,
    timeoutSeconds,
    intervalSeconds: 2,
    beforePause({ isReportDue, stage, seconds }) {
      if (!isReportDue) return;
      console.log(`${host.name}: waiting for ${stage} (${seconds} s)`);
      reported = { stage, seconds };
    },
  });
  if (errors?.length) return `cloud-init failed: ${errors.join("; ")}`;
  if (errors) {
    console.log(`${host.name} is up after ${seconds} s`);
    return undefined;
  }
  if (isOff) return "it is switched off";
  const reason = answers ? "cloud-init has not finished" : noAnswer(stderr.trim());
  return `after ${timeoutSeconds} s (readyTimeoutSeconds), ${reason}`;
}

async function showConsole(log: ConsoleLog | undefined): Promise<string[]> {
  if (!log) return [];
  const lines = await consoleTail(log, CONSOLE_LINES).catch((error: Error) => [
    `(unreadable: ${error.message})`,
  ]);
  if (lines.length === 0)
    return ["Its console log is empty: the image does not boot by BIOS, or has no serial console."];
  return ["The end of its console log:", ...lines.map((line) => `  | ${line}`)];
}

async function requireBooted(inputs: BootInputs): Promise<BootOutputs> {
  const { host, incarnation, diskGiB, consoleLog } = inputs;
  const failure = await watch(inputs);
  if (failure === undefined) return { incarnation, diskGiB };
  const advice =
    "It was left as it is. Run `pulumi up` to wait again, with --refresh if it is off, or mend the cause " +
    "and rebuild it by raising its entry in nodeGenerations.";
  throw new Error(
    [`${host.name} did not come up: ${failure}`, ...(await showConsole(consoleLog)), advice].join("\n"),
  );
}

export const bootProvider: Provider<BootInputs, BootOutputs> = {
  async create(inputs) {
    return { id: "booted", outs: await requireBooted(inputs) };
  },

  async diff(_id, olds, news) {
    return { changes: changedKeys(olds, news, ["incarnation", "diskGiB"]).length > 0 };
  },

  async update(_id, olds, news) {
    const outs = await requireBooted(news);
    if (news.diskGiB > olds.diskGiB && (await runOverSsh(news, FILL_DISK)).status !== 0) {
      console.log(`${news.host.name}: its root file system will fill the larger disk at its next boot`);
    }
    return { outs };
  },
};
