// unixcrypt is held at version 1. Later versions compute the same hashes, but are ES modules only, which this
// CommonJS package can't `require` on Node 20.
import { encrypt } from "unixcrypt";

/** unixcrypt (up to 3.0.4 at least) computes a wrong hash for any other password, which would then open nothing. */
export const canBeHashed = (password: string) => Buffer.byteLength(password) % 64 !== 0;

/** The SHA-512 hash of crypt(3), as /etc/shadow and HAProxy's user lists take it. */
export function hashPassword(password: string, salt: string): string {
  return encrypt(password, `$6$${salt}`);
}
