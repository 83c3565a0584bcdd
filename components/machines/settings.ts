import { z } from "zod";
import { canBeHashed } from "../model/password";
import { authorities } from "../model/pem";
import { publicKeys } from "../model/public-key";
import { STACK_USER } from "../model/ssh";
import { readCloudInit, userDataText } from "../model/user-data";
import { address, cidr, withCommas } from "../validation/addresses";
import {
  choice,
  dnsName,
  field,
  integer,
  label,
  matching,
  Refusal,
  secret,
  text,
} from "../validation/fields";
import { input, plain } from "../validation/inputs";
import { list, named, secretSection, section, set } from "../validation/shapes";

const user = field("write a user name of lower-case letters, digits, - and _", (name) => {
  if ([STACK_USER, "root"].includes(name)) return new Refusal("that account is taken; choose another name");
  return /^[a-z_][a-z0-9_-]{0,31}$/.test(name) ? name : undefined;
});

const password = field(
  "write a password",
  (given) => {
    if (given === "") return undefined;
    return canBeHashed(given) ? given : new Refusal("its length is a multiple of 64 bytes; add a character");
  },
  { secret: true, verbatim: true },
);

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

const proxyUrl = field(
  "write a URL such as http://proxy.example.org:3128, with any special character of a password percent-encoded",
  (given) => {
    const url = given.includes("://") ? given : `http://${given}`;
    const isPlain = /^https?:\/\/([\w.~+%-]+(:[\w.~+%-]*)?@)?[\w.-]+(:\d{1,5})?\/?$/i.test(url);
    return isPlain ? url.replace(/^\w+/, (scheme) => scheme.toLowerCase()).replace(/\/$/, "") : undefined;
  },
  { secret: true },
);

const directHost = field("write a host, an address, a range, or a domain such as .example.org", (given) => {
  const [, dot = "", name] = /^(?:\*?(\.))?(.*)$/s.exec(given) ?? [];
  const host = dnsName.safeParse(name).data;
  return host ? dot + host : cidr.safeParse(given).data;
});

const proxySection = secretSection({ url: proxyUrl, noProxy: withCommas(set(directHost, 100)).default([]) });

/** A URL alone stands for the whole section. */
const proxy = z.unknown().transform((given, context) => {
  const form = typeof given === "string" ? proxyUrl.transform((url) => ({ url, noProxy: [] })) : proxySection;
  const { data, error } = form.safeParse(given);
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
  return data;
}) as unknown as z.ZodType<z.output<typeof proxySection>, string | z.input<typeof proxySection>>;

/** Each piece of this data needs a rule for merging, which the stack can't give to the parts inside another's. */
const sharedUserData = z.unknown().transform((given, context) => {
  const { data, error } = userDataText.safeParse(given);
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
  const own = data === undefined ? undefined : readCloudInit(data);
  const isSeveral = own && !(own instanceof Refusal) && ["message", "several"].includes(own.kind);
  const message = isSeveral
    ? "write one #cloud-config, script or template here; only a group's userData may have several parts"
    : own instanceof Refusal && own.fix;
  if (message) context.addIssue({ code: "custom", message, params: { shownAs: "not usable" } });
  return data;
}) as unknown as typeof userDataText;

export const machines = secretSection({
  user: input(user).optional(),
  password: input(password).optional(),
  keyGeneration: plain(integer(1, 1_000_000), "it names the key's resource").default(1),
  keyType: plain(choice(["ed25519", "ecdsa"]), "it decides which inputs the keys' resources have").default(
    "ed25519",
  ),
  userData: input(sharedUserData).optional(),
  proxy: input(proxy).optional(),
  caCertificates: input(list(authorities, 50)).default([]),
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
  sshKeys: input(publicKeys).default([]),
  machines: plain(machines, "its keyGeneration and password decide which resources exist").prefault({}),
};
