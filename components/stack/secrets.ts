// Which settings a stack file must encrypt, and which it may.
import { quoteIfNeeded } from "../model/shell";
import { type ExplainedProblem, isAtOrBelow, type Path, showPath } from "../validation/problems";
import { secretIn } from "../validation/secret-text";
import { settingsShape } from "../settings/settings";
import { isMap } from "../validation/shapes";
import { backends } from "../model/backends";

/** Each place is a dotted path, in which `*` is any key. It includes everything below it. */
const places = (...all: string[]) => all.map((place) => place.split("."));

/** Secrets whatever they look like. So is any key that ends in "password". */
const ALWAYS_SECRET = places(
  "machines.registration.code",
  "machines.registration.products.*.code",
  "dns.rfc2136.secret",
  "cloudProvider.credential.secret",
);

/** The components encrypt these in the state, however they were given. */
const ENCRYPTED_ANYWAY = places(
  ...[
    "password",
    "packages",
    "repositories",
    "registration",
    "timezone",
    "ntp",
    "userData",
    "proxy",
    "caCertificates",
  ].map((key) => `machines.${key}`),
  ...["nodeGroups.*.userData", "nodeGroups.*.networkConfig", "ingress.userData", "libvirt.balancer.userData"],
  ...["ingress.certificates", "ingress.raw", "ingress.routes.*.raw", "ingress.routes.*.healthCheckPath"],
  ...["install.manifests", "install.kubeadm", "install.repository", "dns.rfc2136.secret"],
  ...["constellation.username", "constellation.password", "constellation.userDomainName"],
  ...["openshift.ca", "openshift.bootstrapUrl", "cloudProvider.credential"],
);

/**
 * Images may be secrets on libvirt only, where their URL may hold a token. OpenStack reports an image's name back
 * into the state.
 */
export const IMAGES = places("image", "nodeGroups.*.image", "libvirt.balancer.image");

/** The components encrypt these if they arrive as secret Outputs. */
const TAKES_SECRET_OUTPUT = places(
  ...["sshKeys", "nodeGroups.*.metadata.*", "ingress.routes.*.addresses"],
  ...["dns.rfc2136.server", "dns.rfc2136.keyName"],
).concat(IMAGES);

const agree = (place: Path, path: Path) =>
  place.slice(0, path.length).every((key, i) => key === "*" || `${key}` === `${path[i]}`);
const placeOf = (all: Path[], path: Path) =>
  all.find((place) => path.length >= place.length && agree(place, path));

/** These hold nothing secret, unless the stack file has encrypted them. */
const HARMLESS = places("machines.packages", "machines.timezone", "machines.ntp");

/** Whether the value at this path must stay out of a pull request, and out of the state's plain text. */
export function mayHoldSecret(path: Path, encrypted: Path[]): boolean {
  if (placeOf(HARMLESS, path)) return encrypted.some((other) => agree(other, path));
  return placeOf(ENCRYPTED_ANYWAY, path) !== undefined;
}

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

/** Whether the state can keep this value encrypted. An object stands in for what has not been decrypted. */
function mayBeEncrypted({ path, value }: Leaf, { backend }: Record<string, unknown>): boolean {
  if (placeOf(IMAGES, path)) {
    const name = settingsShape.backend.safeParse(backend).data;
    return name !== undefined && backends[name].downloadsImages;
  }
  const all = [...ENCRYPTED_ANYWAY, ...TAKES_SECRET_OUTPUT];
  const mayBeMap = typeof value === "object" && value !== null;
  return mayBeMap ? all.some((place) => agree(place, path)) : placeOf(all, path) !== undefined;
}

/** For a key that has an encrypted value somewhere below: each place where that may be. */
export function likelyEncrypted(config: Record<string, unknown>, key: string): Path[] {
  // An image counts only if it looks like a secret, because an image that becomes a secret is downloaded again.
  const likely = leavesOf(config[key], [key]).filter(
    (leaf) => mayBeEncrypted(leaf, config) && (!placeOf(IMAGES, leaf.path) || secretKindOf(leaf)),
  );
  return likely.length > 0 ? likely.map(({ path }) => path) : [[key]];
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
  /** The name in Pulumi.yaml. */
  project?: string;
  /** The stack's name, unless only a file of another name is known. */
  stack: string | undefined;
  /** By key, without the project's prefix. The providers' keys keep theirs. */
  config: Record<string, unknown>;
  /** Where the stack file has encrypted values. */
  encrypted: Path[];
  /** What is wrong with the text of the stack file. */
  fileProblems?: ExplainedProblem[];
}

const isProviders = (key: Path[number] | undefined) => `${key}`.includes(":");

export function* secrecyProblems(
  { stack, config, encrypted }: StackSettings,
  invalid: ExplainedProblem[],
): Iterable<ExplainedProblem> {
  const set = (option: string, path: Path) => {
    const place = isProviders(path[0]) && path.length === 1 ? [`${path[0]}`] : ["--path", showPath(path)];
    const words = [option, ...place, ...(stack ? ["--stack", stack] : [])];
    return `\`pulumi config set ${words.map(quoteIfNeeded).join(" ")}\``;
  };

  for (const leaf of leavesOf(config)) {
    const { path, value } = leaf;
    const isEncrypted = placeOf(encrypted, path);
    const kind = !isEncrypted && secretKindOf(leaf);
    const isExposed = isEncrypted && !isProviders(path[0]) && !mayBeEncrypted(leaf, config);
    if (!kind && !isExposed) continue;
    if (invalid.some((problem) => problem.path.length === path.length && isAtOrBelow(problem.path, path)))
      continue;
    const problem = (what: string) => ({ path, message: `${showPath(path)} ${what}` });
    if (isExposed) {
      yield problem(
        `is encrypted, but the state would show it, as resources are named after it or ` +
          `report it back: run ${set("--plaintext", path)}, which asks for the value`,
      );
    } else if (isProviders(path[0]) || mayBeEncrypted(leaf, config)) {
      const input = `${value}`.trim().includes("\n")
        ? "with the text on its standard input"
        : "which asks for it";
      yield problem(
        `holds ${kind} in plain text: run ${set("--secret", path)}, ${input}. ` +
          "If the file was ever committed or shared, change the secret too",
      );
    } else {
      yield problem(`holds ${kind}, and the state would show this setting: take the secret out`);
    }
  }
}

/** The stack's own settings as the schema takes them, with `conceal` applied to the encrypted ones at these places. */
export function concealed(
  { stack, config, encrypted }: StackSettings,
  conceal: (value: unknown) => unknown,
  at = TAKES_SECRET_OUTPUT,
): unknown {
  const visit = (value: unknown, path: Path): unknown => {
    if (placeOf(at, path)) return encrypted.some((other) => agree(other, path)) ? conceal(value) : value;
    if (Array.isArray(value)) return value.map((item, i) => visit(item, [...path, i]));
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, [...path, key])]));
  };
  const own = Object.entries(config).filter(([key]) => !isProviders(key));
  return { clusterName: stack, ...(visit(Object.fromEntries(own), []) as object) };
}
