// A machine's user data is the only record of the account and the keys that the stack gave it on its first boot.
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { z } from "zod";
import { lastPartOf } from "../mime";
import { STACK_USER } from "../../model/ssh";

/** Prints nothing on a machine that has no cloud-init. */
export const SHOW_USER_DATA = "sudo cat /var/lib/cloud/instance/user-data.txt 2>/dev/null || true";

export interface FirstBootKeys {
  sshKeys: string[];
  /** What `machines.user` was. */
  user?: string;
}

const account = z.object({
  name: z.string(),
  shell: z.string(),
  sudo: z.string(),
  ssh_authorized_keys: z.array(z.string()).default([]),
});

const userDataShape = z.object({ users: z.tuple([account], z.unknown()) });

function parsed(text: string): unknown {
  try {
    return parse(lastPartOf(text), { version: "1.1", logLevel: "error" });
  } catch {
    return undefined;
  }
}

/**
 * Relies on the order in which `renderCloudInit` writes accounts: the stack's, whose first key is the stack's own,
 * then `machines.user`, and then those from the user's own data.
 */
export function readFirstBootKeys(userData: string): FirstBootKeys | undefined {
  const [ours, next] = userDataShape.safeParse(parsed(userData)).data?.users ?? [];
  if (ours?.name !== STACK_USER) return undefined;
  const sshKeys = ours.ssh_authorized_keys.slice(1);
  const second = account.safeParse(next).data;
  const isOurs = isDeepStrictEqual(second, { ...ours, name: second?.name, ssh_authorized_keys: sshKeys });
  return { sshKeys, user: isOurs ? second?.name : undefined };
}
