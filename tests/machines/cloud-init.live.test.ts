// What machines are told on their first boot, read back by the programs that read it there.
import fc from "fast-check";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { balancerCloudConfig } from "../../components/haproxy/machine/files";
import { renderCloudInit } from "../../components/machines/cloud-init";
import { machines } from "../../components/machines/settings";
import { cloudConfigs } from "../support/cloud-configs";
import { keyPair } from "../support/key-pair";
import { labScript } from "../support/libvirt-lab";
import { execute, settingsOf, succeed } from "../support/stack";

const folder = mkdtempSync(join(tmpdir(), "cloud-init-"));
afterAll(() => rmSync(folder, { recursive: true }));

const key = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nmDMEZ\n-----END PGP PUBLIC KEY BLOCK-----";
const code = `it's "$(a code)" \\ #1`;
const registration = {
  code,
  email: "ops@example.org",
  products: { "caasp/4.0/x86_64": { code: "second" }, "sle-module-containers/15.1/x86_64": {} },
};
const repository = (type: string) => ({ type, url: "https://example.org/$basearch", key });
const everything = {
  user: "on",
  packages: ["nfs-common", "yes", "1.10"],
  repositories: { a: repository("apt"), d: repository("dnf"), z: repository("zypper") },
  registration,
  proxy: "proxy.example.org:3128",
  caCertificates: [keyPair(["ca.test"]).certificate],
  timezone: "Europe/Berlin",
  ntp: ["10.0.0.1", "ntp.example.org"],
};

function render(settings: object, { passwordHash = undefined, job = undefined, userData = undefined } = {}) {
  const boot = {
    hostname: "1e3",
    hostKey: { privateKey: "private\nkey\n", publicKey: "ssh-ed25519 AAAA" },
    stackKey: "ssh-ed25519 BBBB",
    sshKeys: ["ssh-ed25519 CCCC me: #laptop \u2028 \x7f \u{1F511}"],
    machines: { ...machines.parse(settings), passwordHash },
  };
  return renderCloudInit(boot, { job, userData });
}

/** What the real cloud-init makes of each text, once it has merged the parts. */
async function merged(texts: string[]) {
  const env = { PYTHONPATH: "/opt/libvirt-lab/usr/lib/python3/dist-packages" };
  const program = ["/usr/bin/python3", join(__dirname, "../support/merge-user-data.py")];
  return JSON.parse(await succeed(program, { input: JSON.stringify(texts), env }));
}

const readBack = async (text: string) => (await merged([text]))[0];

async function validate(text: string) {
  const file = join(folder, "user-data");
  writeFileSync(file, `#cloud-config\n${JSON.stringify(await readBack(text)).replaceAll(/[^ -~]/g, "")}`);
  return execute([labScript, "cloud-init", "schema", "--config-file", file]);
}

test.each([
  ["no settings", {}, {}],
  ["a password alone", {}, { passwordHash: "$6$salt$hash" }],
  ["every setting", everything, { passwordHash: "$6$salt$hash" }],
  ["the CaaSP example", settingsOf("examples/Pulumi.caasp.yaml").machines, {}],
  ["a balancer", {}, { job: balancerCloudConfig({ "haproxy/haproxy.cfg": "global\n" }) }],
  ["a large balancer", {}, { job: balancerCloudConfig({ "haproxy/haproxy.cfg": "#\n".repeat(9000) }) }],
  ["the user's script", everything, { userData: "#!/bin/sh\r\necho hello\r\n" }],
  [
    "the user's cloud-config",
    everything,
    { userData: "#cloud-config\r\npackages: [git]\r\nusers: [default]\r\n" },
  ],
])("cloud-init's schema accepts %s", async (_name, settings, options) => {
  expect(await validate(render(settings, options))).toMatchObject({ ok: true, stderr: "" });
});

test("and it does refuse what is wrong", async () => {
  expect((await validate(render({}, { userData: "timezone: [UTC]" }))).ok).toBe(false);
});

test("text that looks like a number or a truth stays text, and the user's lists follow the stack's", async () => {
  const config = await readBack(render(everything, { userData: "packages: [git]\ntimezone: UTC" }));
  expect(config).toMatchObject({
    hostname: "1e3",
    packages: ["1.10", "nfs-common", "yes", "git"],
    timezone: "UTC",
  });
  expect(config.users[1]).toMatchObject({
    name: "on",
    ssh_authorized_keys: ["ssh-ed25519 CCCC me: #laptop \u2028 \x7f \u{1F511}"],
  });
});

test("a group's data wins over that of all machines, and both over the stack's", async () => {
  const shared = "timezone: Asia/Tokyo\nlocale: fr_FR\npackages: [vim]\nntp: { enabled: false }\nruncmd:\n";
  const own = "locale: de_DE\npackages: [git]\nwrite_files:\nusers: default, jo\n";
  const config = await readBack(
    render({ ...everything, userData: shared }, { userData: own, job: { runcmd: ["job"] } }),
  );
  expect(config).toMatchObject({
    locale: "de_DE",
    timezone: "Asia/Tokyo",
    ntp: { enabled: false, servers: everything.ntp },
    packages: ["1.10", "nfs-common", "yes", "vim", "git"],
    runcmd: [expect.stringContaining("http_proxy"), "job"],
    users: [{ name: "kube-foundation" }, { name: "on" }, "default", "jo"],
  });
  expect(config.write_files).toContainEqual(
    expect.objectContaining({ content: expect.stringContaining("HostKey") }),
  );
});

test("any cloud-config that cloud-init accepts arrives with the same meaning", async () => {
  const texts = fc.sample(cloudConfigs, { seed: 6443, numRuns: 600 });
  const alone = await merged(texts);
  const accepted = texts.map((text, i) => ({ text, meant: alone[i] })).filter(({ meant }) => meant);
  expect(accepted.length).toBeGreaterThan(300);

  const stacks = await readBack(render({}));
  const arrived = await merged(accepted.map(({ text }) => render({}, { userData: text })));
  for (const [i, { text, meant }] of accepted.entries()) {
    const { runcmd, own, users, ssh_keys } = arrived[i];
    expect({ text, runcmd, own, users, ssh_keys }).toEqual({
      text,
      ...meant,
      users: stacks.users,
      ssh_keys: stacks.ssh_keys,
    });
  }
});

describe("registration, with a stand-in for SUSEConnect", () => {
  async function boot(status: number, isSuse = true) {
    const calls = join(folder, "calls");
    const program = (name: string, body: string) =>
      writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    writeFileSync(calls, "");
    program("cloud-init-per", 'shift 2; exec "$@"');
    program("SUSEConnect", `printf '%s|' "$@" >>${calls}; echo >>${calls}; exit ${status}`);
    if (!isSuse) rmSync(join(folder, "SUSEConnect"));
    const { bootcmd } = await readBack(render({ registration }, { job: { bootcmd: ["true"] } }));
    const { ok } = await execute(["sh"], {
      input: bootcmd.join("\n"),
      env: { PATH: `${folder}:/usr/bin:/bin` },
    });
    return { ok, calls: readFileSync(calls, "utf8").trim().split("\n") };
  }

  test("a machine on Debian is left out", async () => {
    expect(await boot(1, false)).toEqual({ ok: true, calls: [""] });
  });

  test("the base system comes first, and each code arrives as it was given", async () => {
    expect(await boot(0)).toEqual({
      ok: true,
      calls: [
        `--regcode|${code}|--email|ops@example.org|`,
        "--product|sle-module-containers/15.1/x86_64|",
        "--product|caasp/4.0/x86_64|--regcode|second|",
      ],
    });
  });

  test("a refused code fails the boot, whatever commands follow", async () => {
    expect(await boot(1)).toEqual({ ok: false, calls: [expect.stringContaining(code)] });
  });
});
