import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { succeed } from "./stack";

/** Makes a signed, flat apt repository in `folder` of the packages in `packages`, and gives its public key. */
export async function makeAptRepository(packages: string, folder: string): Promise<string> {
  cpSync(packages, folder, { recursive: true });
  const run = (...command: string[]) => succeed(command, { cwd: folder });
  writeFileSync(join(folder, "Packages"), await run("apt-ftparchive", "packages", "."));
  writeFileSync(join(folder, "Release"), await run("apt-ftparchive", "release", "."));

  const home = join(folder, ".gnupg");
  mkdirSync(home, { mode: 0o700 });
  const gpg = ["gpg", "--batch", "--homedir", home, "--passphrase", ""];
  try {
    await run(...gpg, "--quick-generate-key", "packages@example.org", "ed25519");
    await run(...gpg, "--clearsign", "--output", "InRelease", "Release");
    return await run(...gpg, "--armor", "--export");
  } finally {
    await run("gpgconf", "--homedir", home, "--kill", "gpg-agent");
  }
}
