import type { Input } from "@pulumi/pulumi";
import type { FirstBoot } from "./first-boot";
import type { Role } from "../model/node-group-args";
import { type CheckedInput, mapInput } from "../validation/inputs";

/** The only account that OpenShift's nodes have. */
export const IGNITION_USER = "core";

const dataUrl = (text: string) => `data:;base64,${Buffer.from(text).toString("base64")}`;

interface ConfigSources {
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

/** A node's name and keys. Ignition itself merges the installer's configuration and the user's own into it. */
export function renderIgnition(
  { hostname, hostKey, stackKey, sshKeys }: FirstBoot,
  { source, ca, userData }: { ca?: string; source?: string; userData?: string },
): string {
  const file = (path: string, mode: number, text: string) => ({
    path,
    mode,
    overwrite: true,
    contents: { source: dataUrl(text) },
  });
  const merged = [source?.trim(), userData && dataUrl(userData.trim())].filter(Boolean);
  return JSON.stringify({
    ignition: {
      version: "3.1.0",
      config: { merge: merged.map((each) => ({ source: each })) },
      security: ca && { tls: { certificateAuthorities: [{ source: dataUrl(`${ca}\n`) }] } },
    },
    passwd: { users: [{ name: IGNITION_USER, sshAuthorizedKeys: [...new Set([stackKey, ...sshKeys])] }] },
    storage: {
      files: [
        file("/etc/hostname", 0o644, `${hostname}\n`),
        file("/etc/ssh/ssh_host_ed25519_key", 0o600, hostKey.privateKey),
        file("/etc/ssh/ssh_host_ed25519_key.pub", 0o644, `${hostKey.publicKey}\n`),
      ],
    },
  });
}
