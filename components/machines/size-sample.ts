// Stand-ins that are as long as a machine's real keys, so that user data can be measured before any key is made.
import type { KeyType } from "./args";
import type { FirstBoot } from "./first-boot";

const LENGTHS: Record<KeyType, { lines: number; start: string; length: number }> = {
  ed25519: { lines: 7, start: "ssh-ed25519", length: 80 },
  ecdsa: { lines: 9, start: "ecdsa-sha2-nistp256", length: 160 },
};

export const SAMPLE_PASSWORD_HASH = "x".repeat(106);

export function sampleKeys(keyType: KeyType): Pick<FirstBoot, "hostKey" | "stackKey"> {
  const { lines, start, length } = LENGTHS[keyType];
  const publicKey = start.padEnd(length, "x");
  return { hostKey: { privateKey: `${"x".repeat(56)}\n`.repeat(lines), publicKey }, stackKey: publicKey };
}
