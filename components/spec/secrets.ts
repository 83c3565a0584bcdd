// Which settings a stack file must encrypt, and which it may.
import { shellWord } from "../render/shell";
import { check } from "./check";
import { withoutToken } from "./libvirt";
import { type Path, SettingsError, showPath } from "./problems";
import { secretIn } from "./secret-text";
import { type Settings, settings, settingsProblems } from "./settings";
import { isMap } from "./shapes";

/** Each place is a dotted path, in which `*` is any key. It includes everything below it. */
const places = (...all: string[]) => all.map((place) => place.split("."));

/** Secrets whatever they look like. So is any key that ends in "password". */
const ALWAYS_SECRET = places(
  "machines.registration.code",
  "machines.registration.products.*.code",
  "dns.rfc2136.secret",
);

/** The components encrypt these in the state, however they were given. */
const ENCRYPTED_ANYWAY = places(
  ...["password", "packages", "repositories", "registration", "timezone", "ntp"].map(
    (key) => `machines.${key}`,
  ),
  ...["nodeGroups.*.userData", "ingress.userData", "libvirt.balancer.userData"],
  ...["ingress.certificates", "ingress.raw", "ingress.routes.*.raw", "ingress.routes.*.healthCheckPath"],
  ...["install.manifests", "install.kubeadm", "install.repository", "dns.rfc2136.secret"],
  ...["constellation.username", "constellation.password", "constellation.userDomainName"],
  ...["openshift.ca", "openshift.bootstrapUrl"],
);

/** The same while they are a URL with a password or a token. Any other URL has to arrive as a secret Output. */
const IMAGES = places("image", "nodeGroups.*.image", "libvirt.balancer.image");

/** The components encrypt these if they arrive as secret Outputs. */
const TAKES_SECRET_OUTPUT = places(
  ...["sshKeys", "nodeGroups.*.metadata.*", "ingress.routes.*.addresses"],
  ...["dns.rfc2136.server", "dns.rfc2136.keyName"],
);

const agree = (place: Path, path: Path) =>
  place.slice(0, path.length).every((key, i) => key === "*" || `${key}` === `${path[i]}`);
const placeOf = (all: Path[], path: Path) =>
  all.find((place) => path.length >= place.length && agree(place, path));

const isUrl = (value: unknown) => typeof value === "string" && /^\s*https?:\/\//i.test(value);

export interface Leaf {
  path: Path;
  value: unknown;
}

/** The single values in maps and lists. */
export function leavesOf(value: unknown, path: Path = []): Leaf[] {
  if (Array.isArray(value)) return value.flatMap((item, i) => leavesOf(item, [...path, i]));
  if (!isMap(value)) return [{ path, value }];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
}

/** Whether the state can keep this value encrypted. One that is not text has not been decrypted. */
export function mayBeEncrypted({ path, value }: Leaf): boolean {
  const all = [...ENCRYPTED_ANYWAY, ...TAKES_SECRET_OUTPUT];
  if (typeof value === "object" && value !== null)
    return [...all, ...IMAGES].some((place) => agree(place, path));
  return Boolean(placeOf(all, path) ?? (placeOf(IMAGES, path) && (secretIn(`${value}`) ?? isUrl(value))));
}

/** What kind of secret this value is, if it has to be encrypted. A key with a colon is a provider's. */
export function secretKindOf({ path, value }: Leaf): string | undefined {
  if (typeof value === "object" || value === undefined || value === "") return undefined;
  const key = `${path.at(-1)}`;
  if (/password$/i.test(key) && !/^(true|false)$/.test(`${value}`)) return "a password";
  const isLogin = path.length === 1 && /:.*(secret|token)$/i.test(key);
  return isLogin || placeOf(ALWAYS_SECRET, path) ? "a secret" : secretIn(`${value}`);
}

export interface StackSettings {
  /** The stack's name, unless only a file of another name is known. */
  stack: string | undefined;
  /** By key, without the project's prefix. The providers' keys keep theirs. */
  config: Record<string, unknown>;
  /** Where the stack file has encrypted values. */
  encrypted: Path[];
}

const isProviders = (key: Path[number] | undefined) => `${key}`.includes(":");

function* secrecyProblems({ stack, config, encrypted }: StackSettings, invalid: string[]) {
  const set = (option: string, path: Path) => {
    const place = isProviders(path[0]) && path.length === 1 ? [`${path[0]}`] : ["--path", showPath(path)];
    const words = [option, ...place, ...(stack ? ["--stack", stack] : [])];
    return `\`pulumi config set ${words.map((word) => (/^[\w.:-]+$/.test(word) ? word : shellWord(word))).join(" ")}\``;
  };

  for (const leaf of leavesOf(config)) {
    const { path, value } = leaf;
    const isEncrypted = placeOf(encrypted, path);
    const kind = !isEncrypted && secretKindOf(leaf);
    const isExposed = isEncrypted && !isProviders(path[0]) && !mayBeEncrypted(leaf);
    if (!kind && !isExposed) continue;
    if (invalid.some((line) => line.startsWith(`${showPath(path)} is `))) continue;
    if (isExposed) {
      yield (
        `${showPath(path)} is encrypted, but the state would show it, as resources are named after it or ` +
        `report it back: run ${set("--plaintext", path)}, which asks for the value`
      );
    } else if (isProviders(path[0]) || mayBeEncrypted(leaf)) {
      const input = `${value}`.trim().includes("\n")
        ? "with the text on its standard input"
        : "which asks for it";
      yield (
        `${showPath(path)} holds ${kind} in plain text: run ${set("--secret", path)}, ${input}. ` +
        "If the file was ever committed or shared, change the secret too"
      );
    } else {
      yield `${showPath(path)} holds ${kind}, and the state would show this setting: take the secret out`;
    }
  }
}

/** The stack's own settings, as the schema takes them. */
export function ownSettings({ stack, config }: Pick<StackSettings, "stack" | "config">) {
  const own = Object.entries(config).filter(([key]) => !isProviders(key));
  return { clusterName: stack, ...Object.fromEntries(own) };
}

/**
 * Checks the settings as a whole, and that just the right ones are encrypted.
 * `counts` sorts out problems that the caller can't judge.
 */
export function checkStack(
  subject: string,
  given: StackSettings,
  counts: (problem: string) => boolean = () => true,
): Settings | undefined {
  let result: Settings | undefined;
  let invalid: string[] = [];
  try {
    result = check(subject, settings, ownSettings(given), settingsProblems, { hidden: given.encrypted });
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    invalid = error.problems.filter(counts);
  }
  const problems = [...invalid, ...secrecyProblems(given, invalid)];
  if (problems.length > 0) throw new SettingsError(subject, problems);
  return result;
}

/** The settings with `conceal` applied to each encrypted one that the components would not encrypt themselves. */
export function concealed(given: StackSettings, conceal: (value: unknown) => unknown): unknown {
  const visit = (value: unknown, path: Path): unknown => {
    const hidesToken = placeOf(IMAGES, path) && isUrl(value) && withoutToken(`${value}`) === value;
    if (placeOf(TAKES_SECRET_OUTPUT, path) ?? hidesToken)
      return given.encrypted.some((other) => agree(other, path)) ? conceal(value) : value;
    if (Array.isArray(value)) return value.map((item, i) => visit(item, [...path, i]));
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, [...path, key])]));
  };
  return visit(ownSettings(given), []);
}
