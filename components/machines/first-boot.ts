import type { Unwrap } from "@pulumi/pulumi";
import type { MachineSettings } from "./settings";

export interface HostKey {
  privateKey: string;
  publicKey: string;
}

/** What a machine is told on its first boot, in whichever format it reads. */
export interface FirstBoot {
  hostname: string;
  hostKey: HostKey;
  /** The public half of the stack's own key. */
  stackKey: string;
  sshKeys: string[];
  machines: Omit<Unwrap<MachineSettings>, "password" | "keyGeneration" | "keyType"> & {
    passwordHash?: string;
  };
}
