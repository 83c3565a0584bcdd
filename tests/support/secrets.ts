// What `pulumi config set --secret` does under a passphrase, without a start of Pulumi for each value.
import { createCipheriv, pbkdf2Sync, randomBytes } from "node:crypto";
import { leavesOf, secretKindOf } from "../../components/stack/secrets";

const keys = new Map();

/** `encryptionSalt` is the stack file's. */
export const encrypterFor = (passphrase, encryptionSalt) => (text) => {
  const salt = Buffer.from(encryptionSalt.split(":")[1], "base64");
  if (!keys.has(encryptionSalt))
    keys.set(encryptionSalt, pbkdf2Sync(passphrase, salt, 1_000_000, 32, "sha256"));
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", keys.get(encryptionSalt), nonce);
  const sealed = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  return { secure: `v1:${nonce.toString("base64")}:${sealed.toString("base64")}` };
};

/** A copy of `settings` in which the values that `isSecret` picks are encrypted. */
export function withSecrets(settings, encrypt, isSecret = secretKindOf) {
  const copy = JSON.parse(JSON.stringify(settings));
  for (const { path, value } of leavesOf(copy).filter(isSecret)) {
    path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = encrypt(`${value}`);
  }
  return copy;
}
