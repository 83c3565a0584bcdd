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
import { input, plain } from "../validation/inputs";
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
  type: choice(["apt", "dnf", "zypper"]),
  url: matching(/^(https?|file):\/\/[!-~]+$/, "write a URL that starts with https://, without spaces"),
  key: signingKey.optional(),
  suite: word("a suite, such as bookworm").default("/"),
  components: set(word("a component, such as main"), 20).default([]),
});

const registration = secretSection({
  code: secret("the registration code"),
  email: text("an e-mail address").optional(),
  url: matching(/^https?:\/\/[!-~]+$/, "write a URL that starts with https://").optional(),
  products: named(
    matching(/^\w[\w.-]*\/[\w.-]+\/\w+$/, "write name/version/architecture"),
    secretSection({
      code: secret("the product's registration code").optional(),
    }),
    50,
  ).default({}),
});

const timeServer = field("write a host name or an address", (server) =>
  [address, dnsName].map((kind) => kind.safeParse(server).data).find(Boolean),
);

export const machines = secretSection({
  user: input(user).optional(),
  password: secret("a password").optional(),
  keyGeneration: plain(integer(1, 1_000_000), "it names the key's resource").default(1),
  packages: input(
    set(matching(/^\w[\w.+:=~*-]*$/, "write one package's name, such as nfs-common"), 500),
  ).default([]),
  repositories: input(named(label, repository, 50)).default({}),
  registration: input(registration).optional(),
  timezone: input(
    matching(/^[A-Za-z][\w+-]*(\/[\w+-]+)*$/, "write a time zone, such as Europe/Berlin"),
  ).optional(),
  ntp: input(set(timeServer, 20)).default([]),
});

export type MachineSettings = z.output<typeof machines>;

export const loginShape = {
  sshKeys: input(set(publicKey, 100)).default([]),
  machines: plain(machines, "its keyGeneration and password decide which resources exist").prefault({}),
};
