import type { z } from "zod";
import { address } from "../validation/addresses";
import {
  choice,
  dnsName,
  field,
  integer,
  label,
  matching,
  publicKey,
  Refusal,
  secret,
  text,
} from "../validation/fields";
import { input } from "../validation/inputs";
import { named, secretSection, section, set } from "../validation/shapes";

/** The account that the stack itself logs in to. */
export const STACK_USER = "kube-foundation";

const user = field("write a user name of lower-case letters, digits, - and _", (name) => {
  if ([STACK_USER, "root"].includes(name)) return new Refusal("that account is taken; choose another name");
  return /^[a-z_][a-z0-9_-]{0,31}$/.test(name) ? name : undefined;
});

export const signingKey = field(
  "paste the repository's public key, from -----BEGIN PGP PUBLIC KEY BLOCK----- to its END line",
  (key) => (/^-----BEGIN PGP PUBLIC KEY BLOCK-----\n[^]+ KEY BLOCK-----$/.test(key) ? key : undefined),
  { longest: 32_768 },
);

const word = (what: string) => matching(/^[\w./+~-]+$/, `write ${what}`);

const repository = section({
  /** The package manager that reads it. */
  type: choice(["apt", "dnf", "zypper"]),
  /** Where it is. */
  url: matching(/^(https?|file):\/\/[!-~]+$/, "write a URL that starts with https://, without spaces"),
  /** The armoured PGP public key that signs it. Default: the keys that the image already trusts. */
  key: signingKey.optional(),
  /** apt only. Default: `/`, a flat repository. */
  suite: word("a suite, such as bookworm").default("/"),
  /** apt only. Default: `main`, or none for a flat repository. */
  components: set(word("a component, such as main"), 20).default([]),
});

const registration = secretSection({
  /** The SUSE registration code of the base system. A secret. */
  code: secret("the registration code"),
  /** Default: none. */
  email: text("an e-mail address").optional(),
  /** A registration proxy, such as RMT. Default: SUSE Customer Center. */
  url: matching(/^https?:\/\/[!-~]+$/, "write a URL that starts with https://").optional(),
  /** Modules and extensions, by identifier such as `caasp/4.0/x86_64`, with a code if they need one. */
  products: named(
    matching(/^\w[\w.-]*\/[\w.-]+\/\w+$/, "write name/version/architecture"),
    secretSection({
      /** A secret. Default: none. */
      code: secret("the product's registration code").optional(),
    }),
    50,
  ).default({}),
});

const timeServer = field("write a host name or an address", (server) =>
  [address, dnsName].map((kind) => kind.safeParse(server).data).find(Boolean),
);

export const machines = secretSection({
  /** An account for people, with `sshKeys` and sudo. Default: none, or `admin` if there is a password. */
  user: user.optional(),
  /** That account's password, for the console: SSH takes only keys. A secret, stored hashed. Default: none. */
  password: secret("a password").optional(),
  /** A change [rotates the stack's own SSH key](ssh-keys.md#rotating-the-stacks-key) on the running machines, and replaces none. Default: 1. */
  keyGeneration: integer(1, 1_000_000).default(1),
  /** Packages to install on first boot. Default: none. */
  packages: set(matching(/^\w[\w.+:=~*-]*$/, "write one package's name, such as nfs-common"), 500).default(
    [],
  ),
  /** Package repositories to add first, by name. Default: none. */
  repositories: named(label, repository, 50).default({}),
  /** Registers SUSE machines before packages are installed. Default: none. */
  registration: registration.optional(),
  /** Default: the image's. */
  timezone: matching(/^[A-Za-z][\w+-]*(\/[\w+-]+)*$/, "write a time zone, such as Europe/Berlin").optional(),
  /** Time servers. Default: the image's. */
  ntp: set(timeServer, 20).default([]),
});

export type MachineSettings = z.output<typeof machines>;

export const loginShape = {
  /** Public keys that may log in, beside the stack's own. A change [reaches running machines](ssh-keys.md), and replaces none. Default: none. */
  sshKeys: input(set(publicKey, 100)).default([]),
  /** Accounts, packages and clock of every cloud-init machine. All but `keyGeneration` apply to machines made afterwards. */
  machines: machines.prefault({}),
};
