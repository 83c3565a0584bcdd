import type { KeyType } from "../args";

/** The inputs of a `tls.PrivateKey` of each type. */
export const KEY_TYPES: Record<KeyType, { algorithm: string; ecdsaCurve?: string }> = {
  ed25519: { algorithm: "ED25519" },
  ecdsa: { algorithm: "ECDSA", ecdsaCurve: "P256" },
};

/** The type of one of the stack's own keys. cloud-init and sshd have the same names for them. */
export const keyTypeOf = (publicKey: string): KeyType =>
  publicKey.startsWith("ecdsa-") ? "ecdsa" : "ed25519";

export const hostKeyFile = (publicKey: string) => `/etc/ssh/ssh_host_${keyTypeOf(publicKey)}_key`;
