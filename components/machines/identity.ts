// The cloud-config for a machine's name, host key and accounts.
import { STACK_USER } from "../model/ssh";
import type { CloudConfig } from "../model/user-data";
import type { FirstBoot } from "./first-boot";
import { hostKeyFile, keyTypeOf } from "./keys/key-types";

export const SUDO_RULE = "ALL=(ALL) NOPASSWD:ALL";

/** An update of OpenSSH makes host keys of other types, and some clients would prefer those to the pinned one. */
export const onlyHostKey = (publicKey: string) => ({
  path: "/etc/ssh/sshd_config.d/10-kube-foundation.conf",
  content: `HostKey ${hostKeyFile(publicKey)}\n`,
});

/** The name of the account for people, if there is one. */
export const userOf = ({ passwordHash, user }: FirstBoot["machines"]) => user ?? (passwordHash && "admin");

export function identity({ hostname, hostKey, stackKey, sshKeys, machines }: FirstBoot): CloudConfig {
  const { passwordHash } = machines;
  const user = userOf(machines);
  const account = (name: string, keys: string[]) => ({
    name,
    // Left to itself, `useradd` fails if the image has a group of this name, as Ubuntu has `admin`.
    primary_group: name,
    groups: [name],
    shell: "/bin/bash",
    sudo: SUDO_RULE,
    ...(keys.length > 0 && { ssh_authorized_keys: keys }),
  });
  const password = passwordHash && { hashed_passwd: passwordHash, lock_passwd: false };
  const type = keyTypeOf(hostKey.publicKey);
  return {
    hostname,
    // Red Hat's family takes Nova's name, which ends in .novalocal, before it reads user data. cloud-init sets the
    // name again only if `fqdn` differs from that one.
    fqdn: hostname,
    prefer_fqdn_over_hostname: false,
    users: [
      account(STACK_USER, [stackKey, ...sshKeys]),
      ...(user ? [{ ...account(user, sshKeys), ...password }] : []),
    ],
    ssh_pwauth: false,
    ssh_keys: { [`${type}_private`]: hostKey.privateKey, [`${type}_public`]: hostKey.publicKey },
    write_files: [onlyHostKey(hostKey.publicKey)],
  };
}
