import pLimit from "p-limit";
import { poll } from "../../runtime/poll";
import { changedKeys, type Provider } from "../../runtime/provider";
import type { RunResult } from "../../runtime/run";
import type { SshHost } from "../../model/ssh";
import { bodyOf, type KeyPair, type Ledger, withdrawnSince } from "./ledger";
import { renderKeyEdit } from "./authorized-keys-script";
import { readFirstBootKeys, SHOW_USER_DATA } from "./first-boot-keys";
import { LOGINS_AT_ONCE, noAnswer, runOverSsh, SSH_FAILED } from "../../runtime/ssh";

/** The changes of keys that the machines have received. */
interface Progress {
  /** The name of the `ClusterLogin`. */
  login: string;
  /** The revision of the ledger that `withdrawn` comes from. */
  revision: number;
  /** How often the stack's own key has changed. */
  rotations: number;
}

export interface AuthorizedKeysOutputs extends Progress {
  /**
   * The revision of each machine that a change skipped because the machine was to be deleted. If the deletion fails
   * and the machine returns to the settings, it has to catch up.
   */
  behind?: Record<string, number>;
}

export interface AuthorizedKeysInputs extends Progress {
  hosts: SshHost[];
  /** The names of the machines that this run is to delete. */
  removed?: string[];
  /** The key pairs that the stack may log in with. The machines are given the first. */
  pairs: [KeyPair, ...KeyPair[]];
  /** Absent in the step that only takes the stack's earlier keys away. */
  people?: { sshKeys: string[]; user?: string };
  withdrawn: Ledger["withdrawn"];
  /** How long to wait for machines that do not answer. */
  timeoutSeconds: number;
}

const LONGEST_WAIT_SECONDS = 120;
const NAMED_FAILURES = 10;

/** `since` is the revision that the machine has, if the stack has ever looked after its keys. */
async function editKeys(host: SshHost, inputs: AuthorizedKeysInputs, since?: number): Promise<RunResult> {
  const { pairs, people } = inputs;
  const connection = { host, privateKey: pairs.map(({ privateKey }) => privateKey).join("") };
  const shown = people && (await runOverSsh(connection, SHOW_USER_DATA, { timeoutSeconds: 90 }));
  if (shown && shown.status !== 0) return shown;
  const firstBoot = shown && readFirstBootKeys(shown.stdout);

  const sshKeys = people?.sshKeys ?? [];
  const { user } = firstBoot ?? people ?? {};
  const wanted = [pairs[0].publicKey, ...sshKeys];
  const unrecorded = since === undefined ? (firstBoot?.sshKeys ?? []).map(bodyOf) : [];
  const former = [...withdrawnSince(inputs.withdrawn, since ?? 0), ...unrecorded];
  const script = renderKeyEdit({
    user: host.user,
    loginKeys: pairs.map(({ publicKey }) => bodyOf(publicKey)),
    wanted: { [host.user]: wanted, ...(user && { [user]: sshKeys }) },
    withdrawn: former.filter((body) => !wanted.map(bodyOf).includes(body)),
    hostKey: firstBoot && since === undefined ? host.hostKey : undefined,
  });
  return runOverSsh(connection, "sudo bash -s", { input: script, timeoutSeconds: 90 });
}

const isSilent = ({ status }: RunResult) => status === SSH_FAILED || status === null;

/** Runs `work` on every host, and retries those that don't answer for `seconds`. Returns the failures by host. */
async function onEach(hosts: SshHost[], work: (host: SshHost) => Promise<RunResult>, seconds: number) {
  const failures = new Map<SshHost, RunResult>();
  const limit = pLimit(LOGINS_AT_ONCE);
  async function attempt(host: SshHost) {
    const result = await work(host);
    if (result.status === 0) failures.delete(host);
    else failures.set(host, result);
  }
  async function round(some: SshHost[]) {
    await Promise.all(some.map((host) => limit(attempt, host)));
    return [...failures].filter(([, result]) => isSilent(result)).map(([host]) => host);
  }

  let silent = await round(hosts);
  if (silent.length > 0) console.log(`waiting for SSH on ${silent.length} of ${hosts.length} machines`);
  if (seconds > 0) {
    await poll(async () => (silent = await round(silent)), {
      until: ({ length }) => length === 0,
      timeoutSeconds: seconds,
      intervalSeconds: 2,
    });
  }
  return failures;
}

async function apply(inputs: AuthorizedKeysInputs, since: (host: SshHost) => number | undefined) {
  const { hosts, timeoutSeconds } = inputs;
  const seconds = Math.min(timeoutSeconds, LONGEST_WAIT_SECONDS);
  const failures = await onEach(hosts, (host) => editKeys(host, inputs, since(host)), seconds);
  if (failures.size === 0) return;

  const reasons = [...failures].slice(0, NAMED_FAILURES).map(([{ name }, result]) => {
    const said = result.stderr.trim().replace(/\s*\n\s*/g, " ");
    return `  ${name}: ${isSilent(result) ? noAnswer(said) : said}`;
  });
  throw new Error(
    [
      `The SSH keys could not be changed on ${failures.size} of ${hosts.length} machines, where removed keys may still log in:`,
      ...reasons,
      "Run `pulumi up` again once they answer, from an address that may reach their SSH. " +
        "Rebuild a machine that is broken, by raising its generation, or remove it.",
    ].join("\n"),
  );
}

const progress = ({ login, revision, rotations }: Progress) => ({ login, revision, rotations });

function putBack({ behind = {} }: AuthorizedKeysOutputs, { hosts }: AuthorizedKeysInputs): SshHost[] {
  return Array.isArray(hosts) ? hosts.filter(({ name }) => Object.hasOwn(behind, name)) : [];
}

/** Brings the keys on some machines up to date. It logs in only if the keys have changed since it last did. */
export const authorizedKeysProvider: Provider<AuthorizedKeysInputs, AuthorizedKeysOutputs> = {
  async create(inputs) {
    const hasChanged = inputs.revision > 0 || inputs.rotations > 0;
    if (hasChanged) await apply(inputs, () => undefined);
    const leftOut = hasChanged ? (inputs.removed ?? []) : [];
    const behind = Object.fromEntries(leftOut.map((name) => [name, 0]));
    return { id: "keys", outs: { ...progress(inputs), behind } };
  },

  async diff(_id, olds, news) {
    const changed = changedKeys<Progress, keyof Progress>(olds, news, ["login", "revision", "rotations"]);
    return { changes: changed.length > 0 || putBack(olds, news).length > 0 };
  },

  async update(_id, olds, news) {
    const hasChanged = olds.revision !== news.revision || olds.rotations !== news.rotations;
    const hosts = hasChanged ? news.hosts : putBack(olds, news);
    const leftOut = hasChanged ? (news.removed ?? []) : [];
    const behind = { ...Object.fromEntries(leftOut.map((name) => [name, olds.revision])), ...olds.behind };
    await apply({ ...news, hosts }, ({ name }) => behind[name] ?? olds.revision);
    const reached = new Set(hosts.map(({ name }) => name));
    const stillBehind = Object.entries(behind).filter(([name]) => !reached.has(name));
    return { outs: { ...progress(news), behind: Object.fromEntries(stillBehind) } };
  },
};
