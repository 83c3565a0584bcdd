import { stringify } from "yaml";
import { Refusal } from "../validation/fields";
import { STACK_USER } from "./settings";
import { SettingsError } from "../validation/problems";
import { type CloudConfig, readCloudInit } from "../model/user-data";
import type { FirstBoot } from "./first-boot";
import { merge } from "../model/merge";
import { software } from "./software";

/**
 * A machine's cloud-config: logins, host key and the `machines` settings, then what its job needs
 * (`additions`), then the user's own data.
 */
export function renderCloudInit(boot: FirstBoot, additions: CloudConfig[] = [], userData?: string): string {
  const parts = [identity(boot), clock(boot), ...software(boot.machines), ...additions, usersOwn(userData)];
  const yaml = stringify(parts.reduce(merge, {}), {
    version: "1.1",
    lineWidth: 0,
    aliasDuplicateObjects: false,
  });
  return `#cloud-config\n${yaml}`;
}

function identity({ hostname, hostKey, stackKey, sshKeys, machines }: FirstBoot): CloudConfig {
  const { passwordHash, user = passwordHash && "admin" } = machines;
  const account = (name: string, keys: string[]) => ({
    name,
    shell: "/bin/bash",
    sudo: "ALL=(ALL) NOPASSWD:ALL",
    ...(keys.length > 0 && { ssh_authorized_keys: keys }),
  });
  const password = passwordHash && { hashed_passwd: passwordHash, lock_passwd: false };
  return {
    hostname,
    users: [
      account(STACK_USER, [stackKey, ...sshKeys]),
      ...(user ? [{ ...account(user, sshKeys), ...password }] : []),
    ],
    ssh_pwauth: false,
    ssh_keys: { ed25519_private: hostKey.privateKey, ed25519_public: hostKey.publicKey },
  };
}

function clock({ machines: { timezone, ntp } }: FirstBoot): CloudConfig {
  return { timezone, ntp: ntp.length > 0 ? { enabled: true, servers: ntp } : undefined };
}

function usersOwn(userData = ""): CloudConfig {
  const own = readCloudInit(userData);
  if (own instanceof Refusal) throw new SettingsError("userData", [{ path: [], message: own.fix }]);
  if ("config" in own) return own.config;
  const path = "/var/lib/kube-foundation/user-script";
  return { write_files: [{ path, permissions: "0700", content: own.script }], runcmd: [[path]] };
}
