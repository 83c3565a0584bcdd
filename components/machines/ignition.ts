import type { Input } from "@pulumi/pulumi";
import type { FirstBoot } from "./first-boot";
import { onlyHostKey, SUDO_RULE, userOf } from "./identity";
import { hostKeyFile } from "./keys/key-types";
import { STACK_USER } from "../model/ssh";
import type { Role } from "../model/node-group-args";
import { type CheckedInput, mapInput } from "../validation/inputs";

/** The only account that OpenShift's nodes have. */
export const IGNITION_USER = "core";

const dataUrl = (text: string) => `data:;base64,${Buffer.from(text).toString("base64")}`;

export interface ConfigSources {
  ca?: Input<string>;
  bootstrapUrl?: Input<string>;
  configServer?: CheckedInput<string>;
}

/** Where a node fetches the installer's configuration, which is too large for user data. */
export function ignitionSource(role: Role, { ca, bootstrapUrl, configServer }: ConfigSources) {
  if (role === "bootstrap") return bootstrapUrl;
  const pool = role === "control-plane" ? "master" : "worker";
  return ca && configServer && mapInput(configServer, (host) => `https://${host}:22623/config/${pool}`);
}

const file = (path: string, mode: number, text: string) => ({
  path,
  mode,
  overwrite: true,
  contents: { source: dataUrl(text) },
});

interface IgnitionParts {
  /** The URLs of further configurations, which Ignition itself merges into this one. */
  merged: (string | undefined)[];
  ca?: string;
  users: object[];
  files?: object[];
}

function renderIgnition(
  { hostname, hostKey }: FirstBoot,
  { merged, ca, users, files = [] }: IgnitionParts,
): string {
  const keyFile = hostKeyFile(hostKey.publicKey);
  return JSON.stringify({
    ignition: {
      version: "3.1.0",
      config: { merge: merged.filter(Boolean).map((source) => ({ source })) },
      security: ca && { tls: { certificateAuthorities: [{ source: dataUrl(`${ca}\n`) }] } },
    },
    passwd: { users },
    storage: {
      files: [
        file("/etc/hostname", 0o644, `${hostname}\n`),
        file(keyFile, 0o600, hostKey.privateKey),
        file(`${keyFile}.pub`, 0o644, `${hostKey.publicKey}\n`),
        ...files,
      ],
    },
  });
}

/** An OpenShift node's name and keys, with the installer's configuration and the user's own. */
export function renderOpenShiftIgnition(
  boot: FirstBoot,
  { source, ca, userData }: { ca?: string; source?: string; userData?: string },
): string {
  return renderIgnition(boot, {
    merged: [source?.trim(), userData && dataUrl(userData.trim())],
    ca,
    users: [{ name: IGNITION_USER, sshAuthorizedKeys: [...new Set([boot.stackKey, ...boot.sshKeys])] }],
  });
}

/** For Flatcar and Fedora CoreOS: the same name, host key and accounts that cloud-init would give a node. */
export function renderNodeIgnition(boot: FirstBoot, userData: string): string {
  const { stackKey, sshKeys, hostKey, machines } = boot;
  const user = userOf(machines);
  const users = [
    { name: STACK_USER, sshAuthorizedKeys: [...new Set([stackKey, ...sshKeys])] },
    ...(user ? [{ name: user, sshAuthorizedKeys: sshKeys, passwordHash: machines.passwordHash }] : []),
  ];
  const sshd = onlyHostKey(hostKey.publicKey);
  const sudoers = users.map(({ name }) => `${name} ${SUDO_RULE}\n`).join("");
  return renderIgnition(boot, {
    merged: [dataUrl(userData.trim())],
    users,
    files: [file("/etc/sudoers.d/kube-foundation", 0o440, sudoers), file(sshd.path, 0o644, sshd.content)],
  });
}
