// The dnf and zypper repositories of `machines`, read by the real programs. The lab has no guest with either, so
// they run here, on a throw-away layer over this machine's files and without a network.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { merge } from "../../components/model/merge";
import { shellWord } from "../../components/model/shell";
import { software } from "../../components/machines/software";
import { machines } from "../../components/machines/settings";
import { execute, succeed } from "../support/stack";

const folder = mkdtempSync("/tmp/rpm-");
const run = (...command: string[]) =>
  succeed(command, { cwd: folder, env: { ...process.env, HOME: folder, GNUPGHOME: join(folder, "gnupg") } });
const keys = { signer: "", stranger: "" };

const SPEC = `Name: hello
Version: 1
Release: 1
Summary: Hello
License: Apache-2.0
BuildArch: noarch
%description
%install
mkdir -p %{buildroot}/etc && echo "Hello from the package" >%{buildroot}/etc/hello
%files
/etc/hello
`;

beforeAll(async () => {
  const programs = ["dnf", "zypper", "rpm", "createrepo-c"];
  await succeed([
    "apt-get",
    "-qy",
    "-o",
    "DPkg::Lock::Timeout=900",
    "install",
    "--no-install-recommends",
    ...programs,
  ]);
  mkdirSync(join(folder, "gnupg"), { mode: 0o700 });
  for (const name of Object.keys(keys)) {
    await run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", name, "rsa2048");
    keys[name] = await run("gpg", "--armor", "--export", name);
  }
  writeFileSync(join(folder, "hello.spec"), SPEC);
  await run("rpmbuild", "-bb", "--define", `_rpmdir ${folder}/repository`, "hello.spec");
  await run(
    "rpmsign",
    "--addsign",
    "--define",
    "__gpg /usr/bin/gpg",
    "--key-id",
    "signer",
    "repository/noarch/hello-1-1.noarch.rpm",
  );
  await run("createrepo_c", "repository");
  await run("gpg", "--local-user", "signer", "--armor", "--detach-sign", "repository/repodata/repomd.xml");
});

afterAll(async () => {
  await run("gpgconf", "--kill", "gpg-agent");
  rmSync(folder, { recursive: true });
});

/** Takes the steps of a first boot, in cloud-init's order. */
function firstBoot(type: string, key: string, install: string) {
  const repositories = { own: { type, url: `file://${folder}/repository`, key } };
  const { bootcmd = [], write_files: files } = software(machines.parse({ repositories })).reduce(merge, {});
  const script = `
    layers=$(mktemp -d -p ${folder})
    for path in /etc /var /run /usr; do
      mkdir -p $layers$path/{upper,work}
      mount -t overlay overlay -o lowerdir=$path,upperdir=$layers$path/upper,workdir=$layers$path/work $path
    done
    export HOME=$layers
    echo "%_dbpath /var/lib/rpm" >~/.rpmmacros # where zypper looks, and rpm on Debian does not
    cloud-init-per() { "\${@:3}"; }
    ${bootcmd.join("\n")}
    ${files.map(({ path, content }) => `printf %s ${shellWord(content)} | install -Dm644 /dev/stdin ${path}`).join("\n")}
    ${install} hello
    cat /etc/hello`;
  return execute(["unshare", "--mount", "--net", "bash", "-ec", script]);
}

describe.each([
  ["dnf", "dnf -y --releasever 9 install", /GPG check FAILED/],
  ["zypper", "zypper --non-interactive install", /Signature verification failed/],
])("%s", (type, install, complaint) => {
  test("installs from the repository, trusting its key without a question", async () => {
    expect((await firstBoot(type, keys.signer, install)).output).toContain("Hello from the package");
  });

  test("refuses what another key has signed", async () => {
    expect(await firstBoot(type, keys.stranger, install)).toMatchObject({
      ok: false,
      output: expect.stringMatching(complaint),
    });
  });
});
