import { checkStack } from "../../components/stack/check-stack";
import { leavesOf, secretKindOf } from "../../components/stack/secrets";
import { keyPair } from "../support/key-pair";
import { changed } from "../support/openstack-changes";
import { CONTROL, problemsOf } from "../support/settings";

const BASE = {
  backend: "openstack",
  image: "debian",
  nodeGroups: { control: CONTROL },
  network: { directSsh: true },
  bastion: { flavor: "s" },
};
const LIBVIRT = { backend: "libvirt", bastion: undefined };
const rfc2136 = { server: "192.0.2.53", keyName: "k", secret: "Q0FOQVJZ" };
const withKey = (more) => ({ dns: { zone: "a.test", rfc2136: { ...rfc2136, ...more } } });
const repository = (url) => ({ "machines.repositories.a": { type: "apt", url } });

const problems = (changes, encrypted = []) =>
  problemsOf(() => checkStack("Settings", { stack: "prod", config: changed(BASE, changes), encrypted }));

describe.each([
  ["machines.password", { "machines.password": "CANARY" }],
  ["machines.password", { "machines.password": 12345 }],
  ["machines.registration.code", { "machines.registration.code": "CANARY" }],
  ["dns.rfc2136.secret", withKey({})],
  ["ingress.certificates.a.key", { ingress: { flavor: "s", certificates: { a: keyPair(["a.test"]) } } }],
  [
    "ingress.raw.sections",
    { ingress: { flavor: "s", raw: { sections: "userlist a\n user b insecure-password CANARY" } } },
  ],
  [
    "nodeGroups.control.userData",
    { "nodeGroups.control.userData": "#cloud-config\r\npassword: 'CANARY'\r\n" },
  ],
  ["nodeGroups.control.metadata.db_password", { "nodeGroups.control.metadata.db_password": "CANARY" }],
  ["machines.repositories.a.url", repository("https://me:CANARY@a.test/")],
  ["machines.repositories.a.url", repository("https://CANARY@a.test/")],
  ["image", { ...LIBVIRT, image: "https://a.test/a.img?token=CANARY" }],
  ["image", { ...LIBVIRT, image: "https://me:CANARY@a.test/a.img" }],
  ["image", { ...LIBVIRT, image: " https://a.test/a.img?X-Amz-Date=1&X-Amz-Signature=CANARY" }],
  ["image", { ...LIBVIRT, image: "https://a.test/a.img?CANARY_CANARY_CANARY_CANARY" }],
])("the secret in %s (%#)", (path, changes) => {
  test("is refused in plain text, with the line to run", () => {
    const said = problems(changes);
    expect(said).toEqual([expect.stringContaining(`\`pulumi config set --secret --path ${path}`)]);
    expect(said[0]).not.toMatch(/CANARY|Q0FOQVJZ|12345|-----BEGIN/);
  });

  test("passes once it is encrypted", () => expect(problems(changes, [path.split(".")])).toEqual([]));
});

test("the line to run is quoted for a shell", () => {
  const registration = { code: "a", products: { "caasp/4.0/x86_64": { code: "b" } } };
  expect(problems({ machines: { registration } }, [["machines", "registration", "code"]])).toEqual([
    expect.stringContaining(`--path 'machines.registration.products["caasp/4.0/x86_64"].code'`),
  ]);
});

test.each([
  "https://a.test:8443/a.img?format=qcow2",
  "qemu+ssh://me@host/system?keyfile=/home/me/key",
  "secrets/shop.key",
  '#!/bin/sh\ncurl "https://me:$PASSWORD@a.test/?token=${TOKEN}"',
  "#cloud-config\npassword: $6$salt$hash\nssh_pwauth: false",
  "-----BEGIN PGP PUBLIC KEY BLOCK-----",
])("%j is no secret", (value) => {
  expect(leavesOf({ value }).filter(secretKindOf)).toEqual([]);
});

test("a secret is refused where the state could not keep it", () => {
  expect(problems({ "openstack.tags": ["team"] }, [["openstack", "tags", 0]])).toEqual([
    expect.stringMatching(/^openstack.tags\[0\] is encrypted, .* --plaintext --path 'openstack.tags\[0\]'/),
  ]);
  expect(problems({}, [["image"]])).toEqual([expect.stringMatching(/^image is encrypted/)]);
});

test.each([
  [repository("htps://me:CANARY@a.test/")],
  [repository("me:CANARY@a.test")],
  [repository("https//CANARY@a.test")],
  [repository("https://me:CANARY/x@a.test/ stable")],
  [repository("a.test/?token=CANARY")],
  [withKey({ keyName: "k:CANARY" })],
  [withKey({ algorithm: "hmac-sha256:k:CANARY" })],
  [withKey({ server: 'key "k" { secret "CANARY"; }' })],
  [{ machines: { "password:CANARY": null } }],
  [{ machines: { "password CANARY": null } }],
  [{ sshKeys: [`CANARY ${"x".repeat(100)}`] }, [["sshKeys", 0]]],
])("no message repeats the secret in %j", (changes, encrypted = [["dns", "rfc2136", "secret"]]) => {
  expect(problems(changes, encrypted)).toEqual([expect.not.stringContaining("CANARY")]);
});

test("a line that stands for a list is shown whole", () => {
  expect(problems({ "network.addressPairs": "1.1.1.1, 8.8.8.8" })).toEqual([
    expect.stringContaining('is "1.1.1.1, 8.8.8.8"'),
  ]);
});
