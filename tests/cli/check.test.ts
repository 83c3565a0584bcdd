import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { runCheck } from "../support/check";
import { settingsOf } from "../support/stack";

const SECURE = { secure: "v1:abc:def" };
const PROD = settingsOf("Pulumi.prod.yaml");
let folder;

beforeEach(() => (folder = mkdtempSync(join(tmpdir(), "kube-foundation-check-"))));
afterEach(() => rmSync(folder, { recursive: true }));

function checked(...wanted) {
  const { ok, said } = runCheck(wanted);
  return { ok, said: said.replaceAll(`${folder}/`, "") };
}

function file(content, name = "Pulumi.a.yaml") {
  writeFileSync(join(folder, name), typeof content === "string" ? content : stringify({ config: content }));
  return join(folder, name);
}

test("every stack of the checkout is in order, and one can be named", () => {
  expect(checked()).toEqual({ ok: true, said: expect.stringContaining("Pulumi.dev.yaml is in order\n") });
  expect(checked("organization/kube-foundation/prod")).toEqual({
    ok: true,
    said: "Pulumi.prod.yaml is in order",
  });
});

test("every problem of every file is listed", () => {
  const { ok, said } = checked(
    file({ ...PROD, allowedCidrs: ["10.0.0.1/8"], bastoin: {} }),
    "nowhere",
    "prod",
  );
  expect(ok).toBe(false);
  expect(said).toMatch(
    /2 problems.*allowedCidrs\[0\].*did you mean bastion.*no file Pulumi.nowhere.yaml.*in order/s,
  );
});

test.each([
  ["machines.password", { machines: { password: SECURE } }],
  ["machines", { machines: SECURE }],
  ["sshKeys[0]", { sshKeys: [SECURE] }],
  ["dns.rfc2136", { dns: { zone: "a.example", rfc2136: SECURE } }],
])("an encrypted %s is passed over, and named", (path, settings) => {
  expect(checked(file({ ...PROD, ...settings }))).toEqual({
    ok: true,
    said: `Pulumi.a.yaml is in order. Encrypted, and so not checked: ${path}`,
  });
});

test.each([
  ["backend", { backend: SECURE }],
  ["image", { image: SECURE }],
  ["allowedCidrs[0]", { allowedCidrs: [SECURE] }],
  ["libvirt.uri", { libvirt: { uri: SECURE } }],
  ["bastion.flavor", { bastion: { flavor: SECURE } }],
])("an encrypted %s is refused, as the state would show it", (path, settings) => {
  const { ok, said } = checked(file({ ...PROD, ...settings }));
  expect(ok).toBe(false);
  expect(said).toContain(`1 problem\n  - ${path} is encrypted, but the state would show it`);
});

test("a password in plain text is refused, also a provider's and one beside an encrypted value", () => {
  const machines = { password: "hunter2", registration: { code: SECURE } };
  const { ok, said } = checked(file({ ...PROD, machines, "openstack:password": "hunter2" }));
  expect(ok).toBe(false);
  expect(said).toContain("`pulumi config set --secret --path machines.password --stack a`");
  expect(said).toContain("`pulumi config set --secret openstack:password --stack a`");
  expect(said).not.toContain("hunter2");
  expect(checked(file({ ...PROD, "openstack:password": SECURE })).ok).toBe(true);
});

test("a problem beside an encrypted value is found, and so is its misspelt key", () => {
  const { said } = checked(
    file({ ...PROD, image: undefined, machines: { password: SECURE, pasword: SECURE } }),
  );
  expect(said).toMatch(/2 problems.*machines.pasword is unknown.*image is missing/s);
});

test("prefixes, the project's defaults, JSON in a string, a BOM and CRLF are read as Pulumi reads them", () => {
  file("name: mine\nconfig:\n  backend: { default: libvirt }\n", "Pulumi.yaml");
  const groups = `'{"control": {"role": "control-plane", "nodes": 1}}'`;
  expect(checked(file(`\uFEFFconfig:\r\n  mine:nodeGroups: ${groups}\r\n  other:key: 1\r\n`)).ok).toBe(true);
});

test.each([
  ["config:\n  password: hunter2: x\n", "is not valid YAML: see line 2"],
  ["config:\n  password: *hunter2\n", "is not valid YAML"],
  ["environment: [hunter2]\n", "Pulumi ESC"],
  ["", "backend is missing"],
])("%j is refused without being quoted", (content, why) => {
  const { ok, said } = checked(file(content));
  expect({ ok, said }).toEqual({ ok: false, said: expect.stringContaining(why) });
  expect(said).not.toContain("hunter2");
});
