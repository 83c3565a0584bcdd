// Finds objects that are on the host but not in the state: those of a killed run, or of a run after the state was
// saved.
import { allDomains } from "./domain-definition";
import { describeNetwork } from "./network-definition";
import { isOurs } from "./ownership";
import { Storage } from "./storage";
import type { Virsh } from "./virsh";

async function ownedObjects(virsh: Virsh, ownerId: string, anchor: string): Promise<string[]> {
  const domains = (await allDomains(virsh)).filter((domain) => isOurs(domain, ownerId));
  const found = domains.map(({ name }) => `the domain ${name}`);
  const noteOwned = (kind: string, names: string[]) =>
    found.push(...names.filter((name) => name.includes(`-${ownerId}`)).map((name) => `the ${kind} ${name}`));
  const pools = async (...filters: string[]) =>
    (await virsh.lines("pool-list", "--name", ...filters)).filter((pool) => pool !== anchor);

  for (const name of await virsh.lines("net-list", "--all", "--name")) {
    if (isOurs(await describeNetwork(virsh, name), ownerId)) found.push(`the network ${name}`);
  }
  // A failure is ignored, as a host whose stacks are all behind NAT need not run libvirt's daemon for filters.
  noteOwned("filter", (await virsh.run("nwfilter-list").catch(() => "")).split(/\s+/));
  noteOwned("pool", await pools("--all"));
  for (const pool of await pools("--persistent"))
    noteOwned("volume", await new Storage({ uri: virsh.uri, pool }).names());
  return found;
}

/**
 * Stops `destroy` while the host has objects with the stack's owner id. Afterwards the id is lost, and nothing could
 * find them.
 */
export async function requireNoLeftovers(virsh: Virsh, ownerId: string, anchor: string): Promise<void> {
  const left = await ownedObjects(virsh, ownerId, anchor);
  if (left.length === 0) return;
  throw new Error(
    `The host still has ${left.join(", ")}, which this stack made but its state does not list. Remove that with ` +
      "`virsh`, or have `pulumi up` take it over, and try again.",
  );
}
