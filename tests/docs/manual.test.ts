// The manual's settings run through index.ts, its programs compile, and its links lead somewhere.
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import ts from "typescript";
import { parse } from "yaml";
import { merge } from "../../components/model/merge";
import { marksIn } from "../support/json-schema";
import { keyPair } from "../support/key-pair";
import { examplesIn, pages, textOf } from "../support/manual";
import { mockStack, SMALL_STACK } from "../support/mock-cloud";
import { SSH_KEY } from "../support/openstack-changes";
import { checkout, succeed } from "../support/stack";

const shop = keyPair(["shop.example.org"]);

/** For what an example abridges, or keeps in a file. */
const STAND_INS = {
  "ssh-ed25519 AAAA… you@example.org": SSH_KEY,
  "-----BEGIN PGP …": "-----BEGIN PGP PUBLIC KEY BLOCK-----\nmQ\n-----END PGP PUBLIC KEY BLOCK-----",
  "secrets/shop.crt": shop.certificate,
  "secrets/shop.key": shop.key,
  "inside-ca.pem": shop.certificate,
};

/** Such an example is from `Pulumi.yaml`, and no stack's settings. */
const isOfProject = (code) => code.startsWith("options:");
const isOfStack = (code) => !isOfProject(code) && !code.startsWith("clouds:");

/** An example says what it is about, and a small stack gives the rest. */
function completed(example) {
  const isOnLibvirt = example.libvirt || example.backend === "libvirt";
  const rest = [
    isOnLibvirt && { backend: "libvirt", image: "https://images.test/debian.qcow2" },
    example.libvirt?.bridge && { nodeGroups: { workers: { nodes: 0 } } },
    example.ingress && { bastion: { flavor: "small" }, ingress: { flavor: "small" } },
    example.dns?.rfc2136 && { dns: { rfc2136: { secret: "c2VjcmV0" } } },
    example.install && { bastion: { flavor: "small" }, network: { podCidr: "10.244.0.0/16" } },
  ];
  const base = isOnLibvirt ? { ...SMALL_STACK, allowedCidrs: [] } : SMALL_STACK;
  return [...rest.filter(Boolean), example].reduce((all, more) => merge(all, more), base);
}

test.each(pages.flatMap((page) => examplesIn(page, "yaml")).filter(({ code }) => isOfStack(code)))(
  "the settings at $place work",
  async ({ code }) => {
    const example = parse(code, (_, value) => (typeof value === "string" && STAND_INS[value]) || value);
    const settings = completed(example.config ?? example);
    expect(marksIn({ config: settings })).toEqual([]);
    const { result } = await mockStack(settings);
    expect((await result()).cluster.apiEndpoint).toMatch(/^https:/);
  },
);

test("the library's page asks for the options that the project has", () => {
  const [{ code }] = examplesIn("docs/library.md", "yaml").filter(({ code }) => isOfProject(code));
  expect(parse(code).options).toEqual(parse(textOf("Pulumi.yaml")).options);
});

test("the programs compile", () => {
  const programs = pages.flatMap((page) => examplesIn(page, "ts"));
  const files = new Map(programs.map(({ place, code }) => [join(checkout, `${place}.ts`), code]));
  // The package is deprecated, and not among ours.
  files.set(join(checkout, "libvirt.d.ts"), 'declare module "@pulumi/libvirt";');

  const { config } = ts.readConfigFile(join(checkout, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, checkout);
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => files.get(file) ?? ts.sys.readFile(file);
  const program = ts.createProgram([...files.keys()], options, host);
  const errors = [...files.keys()].flatMap((file) =>
    ts.getPreEmitDiagnostics(program, program.getSourceFile(file)),
  );

  expect(programs.length).toBeGreaterThan(3);
  expect(ts.formatDiagnostics(errors, host)).toBe("");
});

const anchorsOf = (page) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(" ", "-")
      .replace(/[^\w-]/g, ""),
  );

/** A page's relative links, each with the path of its target in the checkout. */
const linksOf = (page) =>
  [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([text, path, anchor]) => ({
    text: `${page}: ${text}`,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

test.each(pages)("the links of %s lead somewhere", (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) =>
      !existsSync(join(checkout, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ text }) => text)).toEqual([]);
});

/** What `npm pack` takes. It packs a copy without scripts, because `prepare` would build even in a dry run. */
async function packedFiles() {
  const copy = mkdtempSync(join(tmpdir(), "kube-foundation-pack-"));
  try {
    const notSource = ["node_modules", "dist", ".git", ".local"];
    for (const entry of readdirSync(checkout).filter((entry) => !notSource.includes(entry))) {
      cpSync(join(checkout, entry), join(copy, entry), { recursive: true });
    }
    const manifest = { ...JSON.parse(textOf("package.json")), scripts: {} };
    writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
    const [{ files }] = JSON.parse(await succeed(["npm", "pack", "--dry-run", "--json"], { cwd: copy }));
    return files.map(({ path }) => path);
  } finally {
    rmSync(copy, { recursive: true });
  }
}

test("the package carries the manual, and every file that the manual links to", async () => {
  const files = await packedFiles();
  const isPacked = (target) => files.some((file) => file === target || file.startsWith(join(target, "/")));
  const broken = pages.flatMap(linksOf).filter(({ target }) => !isPacked(target));

  expect(files).toEqual(expect.arrayContaining(pages));
  expect(broken.map(({ text }) => text)).toEqual([]);
});
