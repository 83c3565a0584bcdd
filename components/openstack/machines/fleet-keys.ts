// Which of a fleet's servers a change of keys has to reach.
import * as pulumi from "@pulumi/pulumi";
import { createHash } from "node:crypto";
import { asOutput } from "../../runtime/arguments";
import type { KeyHolders, Keyring } from "../../machines/keys/keyring";
import { storedResources } from "../../runtime/stack-state";
import type { SshHost } from "../../model/ssh";

export interface KeyedServer {
  host: pulumi.Output<SshHost>;
  server: pulumi.CustomResource;
  /** What the server would be given if it were built today. */
  userData: pulumi.Input<string> | undefined;
}

interface FleetKeysArgs {
  keyring: Keyring;
  servers: KeyedServer[];
  removed: KeyHolders["removed"];
  /** Whether the stack can log in to the servers, once the firewall has `rules`. */
  reachable: boolean;
  rules: pulumi.Resource[];
  timeoutSeconds: pulumi.Input<number>;
}

const REMEDY = "Add `bastion` or set `network.directSsh`, which may go again after that run";

/** The servers from before this run, by id, with the SHA-1 of their user data, which is all that the state keeps. */
async function storedServers(): Promise<Map<unknown, unknown>> {
  const servers = (await storedResources()).filter(({ kind }) => kind === "Instance");
  return new Map(servers.map(({ outputs }) => [outputs.id, outputs.userData]));
}

/**
 * For each server, whether its keys may differ from today's. A server that this run builds is up to date. So is one
 * that booted with today's user data, unless the keys have changed since and changed back.
 */
function outdated(servers: KeyedServer[], changes: number): pulumi.Output<boolean[]> {
  const facts = servers.map(({ server: { id }, userData }) => ({
    id,
    userData: changes === 1 ? userData : undefined,
  }));
  const sha1 = (text: string) => createHash("sha1").update(text).digest("hex");
  const isOutdated = pulumi.output(facts).apply(async (facts) => {
    const stored = await storedServers();
    return facts.map(
      ({ id, userData }) => stored.has(id) && !(userData && stored.get(id) === sha1(userData)),
    );
  });
  return pulumi.unsecret(isOutdated);
}

export function keepFleetKeys(name: string, args: FleetKeysArgs, parent: pulumi.Resource): void {
  const { keyring, servers, removed, reachable, rules, timeoutSeconds } = args;
  if (servers.length === 0) return;

  if (reachable) {
    const hosts = keyring.changes.apply((changes) => {
      const candidates = changes === 0 ? [] : servers;
      const facts = { hosts: candidates.map(({ host }) => host), isOutdated: outdated(candidates, changes) };
      return asOutput(facts).apply(({ hosts, isOutdated }) => hosts.filter((_, index) => isOutdated[index]));
    });
    const after = [...servers.map(({ server }) => server), ...rules];
    keyring.keep(name, { hosts, removed, after, timeoutSeconds }, parent);
    return;
  }

  keyring.freeze(
    storedServers().then(({ size }) => size > 0),
    REMEDY,
  );
  const unsure = keyring.isUpgrade.apply((isUpgrade) => outdated(isUpgrade ? servers : [], 1));
  unsure.apply((isOutdated) => {
    if (!isOutdated.includes(true)) return;
    const text =
      "These machines were built from other settings than today's, and the stack has no SSH to check their " +
      `keys. If sshKeys has changed since, they still have the earlier ones. ${REMEDY}.`;
    void pulumi.log.warn(text, parent);
  });
}
