// Which of a fleet's servers a change of keys has to reach.
import * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../../runtime/arguments";
import type { KeyHolders, Keyring } from "./keyring";
import { storedResources } from "../../runtime/stack-state";
import type { SshHost } from "../../model/ssh";

export interface KeyedServer {
  host: pulumi.Output<SshHost>;
  server: pulumi.CustomResource;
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

/** The ids of the servers from before this run. One that this run builds has today's keys. */
async function storedServers(): Promise<Set<unknown>> {
  const servers = (await storedResources()).filter(({ kind }) => kind === "Instance" || kind === "Server");
  return new Set(servers.map(({ outputs }) => outputs.id));
}

export function keepFleetKeys(name: string, args: FleetKeysArgs, parent: pulumi.Resource): void {
  const { keyring, servers, removed, reachable, rules, timeoutSeconds } = args;
  if (servers.length === 0) return;

  if (reachable) {
    const hosts = keyring.changes.apply((changes) => {
      const candidates = (changes === 0 ? [] : servers).map(({ host, server: { id } }) => ({ host, id }));
      return asOutput(candidates).apply(async (all) => {
        const stored = await storedServers();
        return all.filter(({ id }) => stored.has(id)).map(({ host }) => host);
      });
    });
    const after = [...servers.map(({ server }) => server), ...rules];
    keyring.keep(name, { hosts, removed, after, timeoutSeconds }, parent);
    return;
  }

  keyring.freeze(
    storedServers().then(({ size }) => size > 0),
    REMEDY,
  );
  keyring.isUpgrade.apply((isUpgrade) => {
    if (!isUpgrade) return;
    const text =
      "Release 0.1.0 built these machines, and the stack has no SSH to check their keys. " +
      `If sshKeys has changed since they were built, they still have the earlier ones. ${REMEDY}.`;
    void pulumi.log.warn(text, parent);
  });
}
