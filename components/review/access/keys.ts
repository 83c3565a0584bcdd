// Whose SSH keys start and stop working.
import { bodyOf } from "../../machines/keys/ledger";
import { fingerprintOf, partsOfKey } from "../../model/public-key";
import type { Change, Preview } from "../preview";
import { isHidden, type Resource } from "../stack";
import { type Phrase, say } from "../words";

const ofKeyrings = ({ changes }: Preview) =>
  changes.filter(({ resource, action }) => resource.kind === "Keyring" && action !== "delete");

function describe(key: string): Phrase {
  const fingerprint = fingerprintOf(key);
  const { options, comment } = partsOfKey(key);
  const named = comment ? say`The key ${fingerprint} (${comment})` : say`The key ${fingerprint}`;
  return options ? say`${named}, with the options ${options},` : named;
}

/** The keyring's `sshKeys`, or nothing if they are secret or not known yet. */
function keysOf(keyring: Resource | undefined): string[] | undefined {
  const keys = keyring?.inputs.sshKeys ?? [];
  return [keys].flat().some(isHidden) ? undefined : (keys as string[]);
}

const withOptions = (key: string) => `${partsOfKey(key).options} ${bodyOf(key)}`;

const beyond = (keys: string[], others: string[], identify = bodyOf) =>
  keys.filter((key) => !others.map(identify).includes(identify(key)));

function accessBy({ resource, old }: Change): { opened: Phrase[]; closed: Phrase[] } {
  const [had, has] = [keysOf(old), keysOf(resource)];
  if (!had || !has) {
    const isEdited = old?.inputs.revision !== resource.inputs.revision;
    const opened = say`Whoever is added to ${"sshKeys"} can log in as root. The list is secret or not known yet.`;
    return { opened: isEdited ? [opened] : [], closed: [] };
  }
  return {
    opened: beyond(has, had, withOptions).map(
      (key) => say`${describe(key)} can log in to the machines, and become root.`,
    ),
    closed: beyond(had, has).map((key) => say`${describe(key)} can no longer log in to the machines.`),
  };
}

export function keyAccessOf(preview: Preview): { opened: Phrase[]; closed: Phrase[] } {
  const all = ofKeyrings(preview).map(accessBy);
  const inherits = ofKeyrings(preview).some(({ old, resource }) => !old && resource.inputs.revision === 1);
  const swept = say`Keys that were once in ${"sshKeys"} can no longer log in, wherever the stack has SSH.`;
  return {
    opened: all.flatMap(({ opened }) => opened),
    closed: [...all.flatMap(({ closed }) => closed), ...(inherits ? [swept] : [])],
  };
}

export function rotationsOf(preview: Preview): Phrase[] {
  return ofKeyrings(preview)
    .filter(({ old, resource }) => (old?.inputs.rotations ?? 0) !== resource.inputs.rotations)
    .map(
      ({ resource }) =>
        say`**The stack's own SSH key is rotated:** ${resource.name}. Every copy of ${"sshPrivateKey"} stops working.`,
    );
}
