// Stack files as people write them. `check` and the program have to agree on each.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { readSettings } from "../../components/stack/read-settings";
import { runCheck } from "../support/check";
import { register } from "../support/mocks";

const folder = mkdtempSync(join(tmpdir(), "kube-foundation-files-"));
const file = join(folder, "Pulumi.test.yaml");
afterAll(() => rmSync(folder, { recursive: true }));

const BASE = `config:
  backend: openstack
  image: blank
  nodeGroups:
    control: { role: control-plane, nodes: 1, flavor: small }
`;
const workers = (more) => `${BASE}    workers: { role: worker, flavor: small, ${more} }\n`;

function checked(content, ownKeys = []) {
  writeFileSync(file, content);
  return runCheck([file], ownKeys);
}

/** What the program says of the file that was last checked, if Pulumi gives it these settings. */
async function inProgram(settings, ownKeys = []) {
  const env = jest.replaceProperty(process, "env", { ...process.env, PWD: folder });
  let refusal = "";
  const program = () => {
    try {
      readSettings({ ownKeys });
    } catch (error) {
      refusal = error.message;
    }
  };
  const { warnings } = await register(program, { settings });
  env.restore();
  return { refusal, warnings };
}

test.each([
  [`${BASE}  kube-foundation:image: other\n`, "image is there twice, once as kube-foundation:image"],
  [`${BASE}protect: true\n`, "protect stands outside config"],
  [`${BASE}kube-foundation:protect: true\n`, "stands outside config"],
  [`${BASE}  api:public: false\n`, "pulumi config set --path api.public"],
  [`${BASE}  ingress:allowedCidrs: [198.51.100.0/24]\n`, "pulumi config set --path ingress.allowedCidrs"],
  [`${BASE}  openstack:externalNetwork: public\n`, "pulumi config set --path openstack.externalNetwork"],
  [`${BASE}  kube_foundation:protect: true\n`, "pulumi config set --path protect"],
  [`${BASE}  api.public: false\n`, "nest it under api"],
  [
    "config:\n  backend: libvirt\n  libvirt:uri: qemu+ssh://host/system\n",
    "pulumi config set --path libvirt.uri",
  ],
  [BASE.replace("blank", "24.10"), "image on line 3 looks like a number"],
  [workers("nodes: 010"), "nodeGroups.workers.nodes on line 6 looks like a number"],
  [workers("nodes: [1, 0x2]"), "nodeGroups.workers.nodes[1] on line 6"],
  [workers("nodes: 9, nodeGenerations: { 010: 2 }"), "nodeGroups.workers.nodeGenerations.10 on line 6"],
  ...["1.30", "01234", "12345678901234567890", "1234e56", "1_000", "+1"].map((value) => [
    workers(`nodes: 1, metadata: { a: ${value} }`),
    "metadata.a on line 6 looks like a number",
  ]),
  [workers("nodes: 1, metadata: { a: 2024-01-01 }"), "metadata.a on line 6 looks like a date"],
  [`sizes: &sizes { diskGiB: 020 }\n${workers("nodes: 1, <<: *sizes")}`, "sizes.diskGiB on line 1"],
  [`${BASE}  network: { proxy: x }\n`, "the keys here are addressPairs, allocationPool, cidr,"],
  [`${BASE}  alowedCidrs: []\n`, "did you mean allowedCidrs?"],
])("both refuse %j", async (content, why) => {
  expect(checked(content)).toEqual({ ok: false, said: expect.stringContaining(why) });
  expect((await inProgram(parse(content, { merge: true }).config)).refusal).toContain(why);
});

test("a second document is refused, and a number in the place of a password is not shown", () => {
  expect(checked(`${BASE}---\nconfig: { protect: true }\n`).said).toContain(
    "line 6 starts a second document",
  );
  const { said } = checked(`${BASE}  machines: { password: 0012345 }\n`);
  expect(said).toContain("machines.password on line 6 looks like a number");
  expect(said).not.toContain("12345");
});

test.each([
  ["UTF-16", Buffer.from(`\uFEFF${BASE}`, "utf16le")],
  ["a final ---", `${BASE}---\n`],
  ["a final --- and a comment", `${BASE}---\n# the end\n`],
  ["CR line ends", BASE.replaceAll("\n", "\r")],
  [
    "numbers in quotes",
    workers('nodes: "010", metadata: { a: "1.30", b: 1.5, c: 1.2.3, d: !!str 010, e: 0 }'),
  ],
  ["anchors outside config", `small: &small { diskGiB: 20 }\n${workers("nodes: 1, <<: *small")}`],
  ["providers' keys", `${BASE}  openstack:cloud: a\n  aws:region: 010\n  app:image: b\n  dns:updates: c\n`],
])("a file with %s is in order", (_, content) => {
  expect(checked(content)).toEqual({ ok: true, said: `${file} is in order` });
});

test("a program's own keys are its own business", async () => {
  expect(checked(`${BASE}  release: 1.10\n`, ["release"]).ok).toBe(true);
  expect((await inProgram({ ...parse(BASE).config, release: 1.1 }, ["release"])).refusal).toBe("");
});

test("settings that Pulumi can't hand to a program are refused", () => {
  const routes = Array.from(
    { length: 2300 },
    (_, i) => `{ host: site-${i}.example.org, group: control, port: 30080 }`,
  );
  const content = `${BASE}  network: { directSsh: true }\n  ingress: { flavor: small, routes: [${routes}] }\n`;
  expect(checked(content).said).toMatch(/1 problem\n.*Pulumi can hand a program 131071/);
});

test("an encrypted value in one route hides no problem of another", () => {
  const routes =
    "[{ group: nosuch, port: 80 }, { host: b.test, group: control, port: 80, allowedCidrs: [{ secure: 'v1:a' }] }]";
  expect(checked(`${BASE}  ingress: { flavor: small, routes: ${routes} }\n`).said).toContain(
    "no such node group",
  );
});

const control = (more) => BASE.replace("nodes: 1", more);

test.each([
  [`${BASE}  allowedCidrs: 0.0.0.0/0\n`, "everyone may reach the Kubernetes API"],
  [`${BASE}  sshAllowedCidrs: [0.0.0.0/1, 128.0.0.0/1]\n`, "everyone may reach SSH"],
  [`${BASE}  api: { ports: [8443], monitor: { intervalSeconds: 30 } }\n`, "takes up to 90 s to notice"],
  [control("nodes: 2"), "two control planes"],
  [control("nodes: 3, zones: [a, b]"), "2 of 3 control planes in the zone a"],
  [`${BASE}  network: { cidr: 10.96.0.0/16 }\n`, "overlaps 10.96.0.0/12, which kubeadm gives its Services"],
  [`${BASE}  distribution: k3s\n  network: { cidr: 10.42.0.0/16 }\n`, "which k3s gives its pods"],
  [
    `${workers("nodes: 0")}  ingress: { flavor: small, updates: replace, routes: [{ group: workers, port: 80 }] }\n`,
    "the group workers, which has no nodes",
  ],
])("both warn of %j", async (content, why) => {
  expect(checked(content)).toEqual({ ok: true, said: expect.stringContaining(why) });
  expect(await inProgram(parse(content).config)).toEqual({
    refusal: "",
    warnings: [expect.stringContaining(why)],
  });
});

test("three control planes in three zones need no warning", () => {
  expect(checked(control("nodes: 3, zones: [a, b, c]")).said).toBe(`${file} is in order`);
});
