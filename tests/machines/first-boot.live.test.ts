// A machine's first boot, with the real cloud-init and sshd in an overlay. The stack logs in as it does to a guest.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { renderCloudInit } from "../../components/machines/cloud-init";
import { authorizedKeysProvider } from "../../components/machines/keys/authorized-keys-provider";
import { machines } from "../../components/machines/settings";
import { hashPassword } from "../../components/model/password";
import { runOverSsh } from "../../components/runtime/ssh";
import { BOOTED, waitUntil } from "../../components/runtime/wait";
import { eventually } from "../support/eventually";
import { keyPair } from "../support/key-pair";
import { Lan } from "../support/lan";
import { OverlayGuest } from "../support/overlay-guest";
import { succeed } from "../support/stack";

const folder = mkdtempSync(join(tmpdir(), "first-boot-"));
const keys = {};
let lan, within, guest;

beforeAll(async () => {
  lan = await Lan.create();
  within = await lan.machine("m", "10.9.0.10", "10.9.0.11");
  for (const type of ["ed25519", "ecdsa"]) {
    const file = join(folder, type);
    await succeed(["ssh-keygen", "-q", "-t", type, "-N", "", "-C", "", "-f", file]);
    keys[type] = {
      privateKey: readFileSync(file, "utf8"),
      publicKey: readFileSync(`${file}.pub`, "utf8").trim(),
    };
  }
});
beforeEach(async () => (guest = await OverlayGuest.start(within)));
afterEach(() => guest.stop());
afterAll(async () => {
  await lan.remove();
  rmSync(folder, { recursive: true });
});

function boot(userData, { password, ...settings } = {}, metaData = undefined) {
  const key = keys[settings.keyType ?? "ed25519"];
  const own = { ...machines.parse(settings), passwordHash: password && hashPassword(password, "salt") };
  const first = { hostname: "guest", hostKey: key, stackKey: key.publicKey, sshKeys: [], machines: own };
  return guest.boot(renderCloudInit(first, { userData, insideCidrs: ["203.0.113.0/24"] }), metaData);
}

function connection(keyType = "ed25519") {
  const { privateKey, publicKey } = keys[keyType];
  const proxyCommand = `${within.join(" ")} bash -c 'exec 3<>/dev/tcp/%h/22 || exit; cat <&0 >&3 & exec cat <&3' 2>/dev/null`;
  const host = {
    name: "guest",
    address: "10.9.0.10",
    user: "kube-foundation",
    hostKey: publicKey,
    proxyCommand,
  };
  return { privateKey, host };
}

const isUp = async (keyType) => expect(await waitUntil(connection(keyType), BOOTED, 60)).toBeUndefined();

test("commands run as written, the image's account survives, and an account may have a group's name", async () => {
  await guest.run("groupadd admin");
  const userData = `#cloud-config
password: example-only
chpasswd: { expire: false }
ssh_authorized_keys: [${keys.ecdsa.publicKey}]
runcmd:
  - [sh, -c, 'echo "$@" >/var/tmp/out', sh, ., y, "=", "a\tb", grüße]
`;
  expect(await boot(userData, { password: "for the console" })).toEqual([]);
  await isUp();
  expect(await guest.run("cat /var/tmp/out")).toBe(". y = a\tb grüße");
  expect(await guest.run("cat /home/debian/.ssh/authorized_keys")).toBe(keys.ecdsa.publicKey);
  expect(await guest.run("passwd --status debian; passwd --status admin")).toMatch(/^debian P .*\nadmin P /);

  // As an update of OpenSSH would.
  await guest.run("ssh-keygen -A");
  expect(await guest.run("/usr/sbin/sshd -T | grep '^hostkey '")).toBe(
    "hostkey /etc/ssh/ssh_host_ed25519_key",
  );
});

test("a machine from release 0.1.0 is told to offer only its pinned host key", async () => {
  await boot();
  await guest.run("rm /etc/ssh/sshd_config.d/10-kube-foundation.conf; ssh-keygen -A");
  const step = { login: "login", revision: 1, rotations: 0, timeoutSeconds: 0, withdrawn: {} };
  await authorizedKeysProvider.create({
    ...step,
    hosts: [connection().host],
    pairs: [keys.ed25519],
    people: { sshKeys: [] },
  });
  expect(await guest.run("/usr/sbin/sshd -T | grep '^hostkey '")).toBe(
    "hostkey /etc/ssh/ssh_host_ed25519_key",
  );
  await isUp();
});

test("a MIME message with a template and a script works, beside the data and CAs for all machines", async () => {
  const message = `Content-Type: multipart/mixed; boundary="own"
MIME-Version: 1.0

--own
Content-Type: text/jinja2

## template: jinja
#cloud-config
users: [{ name: jo }]
runcmd: ["echo template {{ v1.instance_id }} >>/var/tmp/out"]
--own
Content-Type: text/x-shellscript
Content-Disposition: attachment; filename="z-last"

#!/bin/sh
echo script >>/var/tmp/out
--own--
`.replaceAll("\n", "\r\n");
  const { certificate } = keyPair(["ca.test"]);
  const shared = { userData: "#!/bin/sh\necho all >>/var/tmp/out", caCertificates: certificate };
  expect(await boot(message, shared)).toEqual([]);
  await isUp();
  expect(await guest.run("cat /var/tmp/out; ls /home | grep -xE 'jo|debian'")).toBe(
    "template one\nall\nscript\njo",
  );
  expect(await guest.run("cat /etc/ssl/certs/ca-certificates.crt")).toContain(certificate.trim());
});

test("only outside calls go to the proxy", async () => {
  const server = `require("http").createServer((call, reply) => reply.end(call.url)).listen(3128, () => console.log("up"))`;
  const proxy = lan.start([...within, "node", "-e", server]);
  await eventually(() => expect(proxy.printed()).toContain("up"));
  await guest.run("echo '10.9.0.11 a.site.test' >>/etc/hosts");
  const urls = "http://outside.test/1 http://10.9.0.11:3128/2 http://a.site.test:3128/3";
  const userData = `runcmd: ["curl -sw ' ' ${urls} >/var/tmp/out"]`;
  expect(await boot(userData, { proxy: { url: "10.9.0.11:3128", noProxy: "*.site.test" } })).toEqual([]);
  expect(await guest.run("cat /var/tmp/out")).toBe("http://outside.test/1 /2 /3");
  const download =
    "/usr/lib/apt/apt-helper download-file http://outside.test/4 /tmp/4 &>/dev/null; cat /tmp/4";
  expect(await guest.run(download)).toBe("http://outside.test/4");
  expect(await guest.run("cat /etc/environment")).toMatch(/^no_proxy=.*203.0.113.0\/24/m);
});

function underFips() {
  const onlyEcdsa = "PubkeyAcceptedAlgorithms ecdsa-sha2-nistp256\nHostKeyAlgorithms ecdsa-sha2-nistp256\n";
  return guest.write("/etc/ssh/sshd_config.d/00-fips.conf", onlyEcdsa);
}

test("an image under a FIPS policy takes no Ed25519 key, and the error names the setting", async () => {
  await underFips();
  await boot();
  expect(await waitUntil(connection(), BOOTED, 0)).toContain("machines.keyType: ecdsa");
});

test("such an image takes ECDSA keys, and one of Red Hat's family keeps the short host name", async () => {
  await underFips();
  await guest.write("/etc/cloud/cloud.cfg.d/98-red-hat.cfg", "prefer_fqdn_over_hostname: true\n");
  const metaData = "instance-id: one\nlocal-hostname: guest.novalocal\n";
  expect(await boot(undefined, { keyType: "ecdsa" }, metaData)).toEqual([]);
  await isUp("ecdsa");
  expect(await guest.run("hostname")).toBe("guest");
});

test("a machine whose first boot ends in a reboot is up only after that reboot", async () => {
  const isAsked = "until [ -e /run/go ]; do sleep 0.1; done";
  const schedule =
    "#!/bin/sh\nmkdir -p /run/systemd/shutdown && touch -r /run/cloud-init/result.json /run/systemd/shutdown/scheduled";
  await guest.run("cat >/usr/local/sbin/shutdown", schedule);
  expect(await boot(`power_state: { mode: reboot, delay: 1, condition: "${isAsked}" }`)).toEqual([]);
  const hasBooted = async () => (await runOverSsh(connection(), BOOTED)).status;
  expect(await hasBooted()).toBe(1);
  await guest.run("touch /run/go");
  await eventually(() =>
    guest.run("test -e /run/systemd/shutdown/scheduled && ! grep -qs '[c]loud-init.modules' /proc/*/cmdline"),
  );
  expect(await hasBooted()).toBe(1);
  await guest.run("rm /run/systemd/shutdown/scheduled");
  await isUp();
});

test("data that cloud-init can't read fails the boot, and an image's AllowUsers is explained", async () => {
  await guest.write("/etc/ssh/sshd_config.d/00-hardening.conf", "AllowUsers ops\n");
  expect(await boot("runcmd:\n  - [test, a, =, a]\n")).toEqual([expect.stringContaining("bootcmd")]);
  expect(await guest.run("cat /var/log/cloud-init-output.log")).toContain("could not read userData as YAML");
  expect(await waitUntil(connection(), BOOTED, 0)).toContain(
    "AllowUsers or AllowGroups, they must name kube-foundation",
  );
});

test("thirty commands at once all get through a bastion that takes few logins at a time", async () => {
  await guest.write("/etc/ssh/sshd_config.d/00-few.conf", "MaxStartups 4:50:8\n");
  await boot();
  const { host: via, privateKey } = connection();
  const behind = (address) => ({
    privateKey,
    host: { ...via, name: "node", address, via, proxyCommand: undefined },
  });
  const runs = Array.from({ length: 30 }, (_, i) => runOverSsh(behind("10.9.0.11"), `echo ${i} >>~/ran`));
  expect((await Promise.all(runs)).filter(({ status }) => status !== 0)).toEqual([]);
  expect(await guest.run("wc -l </home/kube-foundation/ran")).toBe("30");
  expect((await runOverSsh(behind("192.0.2.1"), "true")).stderr).toContain("stdio forwarding failed");
});
