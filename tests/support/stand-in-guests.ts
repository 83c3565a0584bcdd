// Network namespaces in the place of a libvirt stack's guests, which are only a boot sector. Each takes over the
// name of its domain's interface, so it stands behind the very rules that libvirt has made for that domain.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellWord } from "../../components/model/shell";
import { background } from "./lan";
import { client, ip } from "./libvirt-clients";
import type { LibvirtLab } from "./libvirt-lab";
import type { TestStack } from "./stack";

/**
 * The environment of a stack whose machines seem to have booted, and to take whatever is sent over SSH.
 * `answers` has what they print for a script, by some text in that script. Without an answer, the script fails.
 */
export function withoutLogins({ folder }: LibvirtLab, answers: Record<string, string | undefined> = {}) {
  const bin = mkdtempSync(join(folder, "bin-"));
  const cases = Object.entries({ ...answers, "": '{"v1": {"errors": []}}' }).map(
    ([text, answer]) =>
      `*${shellWord(text)}*) ${answer === undefined ? "exit 1" : `echo ${shellWord(answer)}`} ;;`,
  );
  writeFileSync(join(bin, "ssh"), `#!/bin/sh\ncase $(cat) in\n${cases.join("\n")}\nesac\n`, { mode: 0o755 });
  return { PATH: `${bin}:${process.env.PATH}` };
}

/** Gives the command that runs another on the stand-in. `address` has a prefix length. */
export async function standInGuest(lab: LibvirtLab, domain: string, address: string, gateway: string) {
  const xml = await lab.virsh("dumpxml", domain);
  const [, bridge, link] = /<source [^>]*bridge='(\w+)'.*?<target dev='(\w+)'/s.exec(xml);
  await ip(lab.namespace, `link set ${link} down nomaster`);
  await ip(lab.namespace, `link set ${link} name was-${link}`);
  return client(lab, link, address, `link set ${link} master ${bridge}`, gateway);
}

/** Runs HAProxy on the files that the stack has for the balancer `key`, such as `lb-1`. Its `end()` stops it. */
export async function haproxyOf(stack: TestStack, key: string, within: string[]) {
  const { deployment } = JSON.parse(await stack.state("--show-secrets"));
  const push = deployment.resources.find(({ urn }) => urn.endsWith(`Push::cluster-${key}-configuration`));
  const etc = mkdtempSync(join(stack.folder, "etc-"));
  for (const [path, text] of Object.entries(JSON.parse(push.inputs.files.plaintext))) {
    mkdirSync(dirname(join(etc, path)), { recursive: true });
    writeFileSync(join(etc, path), text);
  }
  return background([...within, "haproxy", "-db", "-f", join(etc, "haproxy/haproxy.cfg")]);
}
