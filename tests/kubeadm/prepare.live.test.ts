// Making a node ready on images that the stack did not build, with the real apt, containerd and kubeadm in an overlay.
import { planInstall } from "../../components/kubeadm/plan";
import { renderInit } from "../../components/kubeadm/scripts/configuration";
import * as scripts from "../../components/kubeadm/scripts/node-scripts";
import { renderScript } from "../../components/kubeadm/scripts/script";
import { install } from "../../components/kubeadm/settings/install";
import { eventually } from "../support/eventually";
import { kubernetesProgram, LAB_INSTALL } from "../support/kubernetes";
import { Lan } from "../support/lan";
import { OverlayGuest } from "../support/overlay-guest";

const { version } = LAB_INSTALL;
const CONFIG = "/etc/containerd/config.toml";

/**
 * A signed repository for 1.34 whose copy of the key has run out, and one for 1.36 whose copy was extended. The
 * image's own source has containerd. The server also acts as a proxy.
 */
const REPOSITORIES = String.raw`
mkdir -p /srv/v1.3{4,5,6}/deb /srv/debian && cd /srv/v1.34/deb
for name in kubeadm kubelet kubectl; do
  mkdir -p /tmp/$name/{DEBIAN,usr/bin}
  ln -s ${kubernetesProgram("$name")} /tmp/$name/usr/bin/
  printf '%s\n' "Package: $name" 'Version: ${version}-1.1' 'Architecture: all' 'Maintainer: none' 'Description: none' >/tmp/$name/DEBIAN/control
  dpkg-deb --build /tmp/$name $name.deb
done
apt-ftparchive packages . >Packages && apt-ftparchive release . >/tmp/Release
at() { local time="$(date -d "$1" +%s)!" && shift && gpg --batch --homedir /root --passphrase '' --faked-system-time "$time" "$@"; }
at '3 years ago' --quick-generate-key packages@example.org ed25519 sign 2y
at '3 years ago' --armor --export | tee Release.key >/srv/v1.35/deb/Release.key
at '2 years ago' --clearsign --output InRelease /tmp/Release
at '18 months ago' --quick-set-expire "$(at now --with-colons -k | awk -F: '/^fpr/ { print $10 }')" 10y
at now --armor --export >/srv/v1.36/deb/Release.key

cd /srv/debian && cp /opt/containerd-packages/*.deb . && apt-ftparchive packages . >Packages
echo 'deb [trusted=yes] file:/srv/debian ./' >/etc/apt/sources.list
cat >/srv/serve.py <<END
import http.server, re
class Handler(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(re.sub("^http://[^/]*", "", path))
http.server.test(Handler, port=80)
END
cd /srv
setsid python3 serve.py &>/srv/log &`;

let lan, within, guest;

function planOf(kubeadm, host = "127.0.0.1") {
  const settings = install.parse({ version, imageRegistry: "mirror.test", kubeadm });
  const site = { clusterName: "k", api: { privateAddress: "10.9.0.2" }, hasWorkers: true };
  return { ...planInstall(settings, site), repository: { url: `http://${host}/v1.34/deb/` } };
}

const step = (...parts) =>
  guest.attempt("bash -s", renderScript(scripts.TAKE_LOCK, scripts.logging(300), ...parts));
const prepare = (plan = planOf()) => step(scripts.prepare(plan));
const PASSES = { ok: true, stderr: "" };

beforeAll(async () => {
  lan = await Lan.create();
  within = await lan.machine("m", "10.9.0.11");
  guest = await OverlayGuest.start(within);
  await guest.run(`ip route add default dev eth0\n${REPOSITORIES}`);
  await eventually(() => guest.run("curl -fs http://127.0.0.1/"));
});
afterAll(async () => {
  await guest.stop();
  await lan.remove();
});

// Each test carries on from the one before.
test("a signing key that has run out is named as the cause", async () => {
  await guest.run("mv /srv/v1.36 /srv/hidden");
  const { ok, stderr } = await prepare();
  expect([ok, stderr]).toEqual([false, expect.stringMatching(/apt-get update had failed:\n.*EXPKEYSIG/)]);
  await guest.run("mv /srv/hidden /srv/v1.36");
});

test("the packages install with a newer minor's key, through the proxy, once apt's lists are unlocked", async () => {
  await guest.write(
    "/etc/environment",
    'PATH="/bin"\nhttp_proxy="http://127.0.0.1:80"\nexport no_proxy=localhost\n',
  );
  const hold = `import fcntl, os, time
lock = open("/var/lib/apt/lists/lock", "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
open("/run/locked", "w")
while "Could not get lock" not in open("/var/log/kube-foundation-install.log").read(): time.sleep(0.1)`;
  await guest.write("/run/hold.py", hold);
  await guest.run("setsid python3 /run/hold.py &>/dev/null & until [ -e /run/locked ]; do sleep 0.1; done");

  expect(await prepare(planOf(undefined, "outside.test"))).toMatchObject(PASSES);
  expect(await guest.run("apt-mark showhold | grep ^kube | xargs")).toBe("kubeadm kubectl kubelet");
  const dropIn = await guest.run("cat /etc/systemd/system/containerd.service.d/*");
  expect(await guest.run(`cat ${/EnvironmentFile=(.*)/.exec(dropIn)[1]}`)).toBe(
    "http_proxy=http://127.0.0.1:80\nno_proxy=localhost",
  );
  const inside = renderScript("curl -sf http://10.9.0.11/debian/Packages >/dev/null", "tail -n 1 /srv/log");
  expect(await guest.run("http_proxy=http://127.0.0.1 bash -s", inside)).toContain("GET /debian/Packages");
  await guest.write("/etc/environment", "");
});

const effective = () => guest.run("containerd config dump");
const hasRestarted = async () =>
  (await guest.run("cat /run/calls; : >/run/calls")).includes("restart containerd");

test("containerd does not keep its package's settings", async () => {
  await guest.run(`rm ${CONFIG}; dpkg --force-confmiss -i /srv/debian/containerd*.deb; : >/run/calls`);
  expect(await effective()).toContain('bin_dir = "/usr/lib/cni"');
  expect(await prepare()).toMatchObject(PASSES);
  expect(await effective()).toMatch(
    /sandbox_image = "mirror.test\/pause.*bin_dir = "\/opt\/cni\/bin".*SystemdCgroup = true/s,
  );
  expect(await hasRestarted()).toBe(true);

  expect(await prepare()).toMatchObject(PASSES);
  expect(await hasRestarted()).toBe(false);
});

const CRI = 'plugins."io.containerd.grpc.v1.cri"';

test.each([
  ["a mirror", ""],
  ["the plugin for Kubernetes turned off", 'disabled_plugins = ["io.containerd.grpc.v1.cri"]'],
  ["a runtime without options", `[${CRI}.containerd.runtimes.runc]\nruntime_type = "io.containerd.runc.v2"`],
])("the user's own settings with %s stay in force, beside what the kubelet needs", async (_, more) => {
  const own = `version = 2\n${more}\n[${CRI}.registry]\nconfig_path = "/etc/containerd/certs.d"`;
  await guest.write(CONFIG, own);
  expect(await prepare()).toMatchObject(PASSES);
  const settings = await effective();
  for (const line of [
    'config_path = "/etc/containerd/certs.d"',
    "SystemdCgroup = true",
    "disabled_plugins = []",
    '"mirror.test/pause',
  ]) {
    expect(settings).toContain(line);
  }
  expect([await guest.run(`cat ${CONFIG}.original`), await hasRestarted()]).toEqual([own, true]);
});

test("swap stays off and forwarding on after a reboot, unless the kubelet allows swap", async () => {
  const fstab = "/dev/vda1 / ext4 defaults 0 0\n/swap.img\tnone\tswap\tsw\t0\t0";
  await guest.write("/etc/fstab", fstab);
  await guest.write("/run/calls", "");
  expect(await prepare(planOf("kind: KubeletConfiguration\nfailSwapOn: false"))).toMatchObject(PASSES);
  expect(await guest.run("cat /etc/fstab; grep swap /run/calls || true")).toBe(fstab);

  await guest.write("/etc/sysctl.d/99-hardening.conf", "net.ipv4.ip_forward = 0\n");
  expect(await prepare()).toMatchObject(PASSES);
  expect(await guest.run("cat /etc/fstab")).toBe(fstab.replace("/swap", "#/swap"));
  expect(await guest.run("cat /run/calls")).toContain("swapoff --all");
  // The prefix keeps it to a setting of the guest's own network namespace.
  const atBoot =
    "/lib/systemd/systemd-sysctl --prefix=net.ipv4.ip_forward; cat /proc/sys/net/ipv4/ip_forward";
  expect(await guest.run(atBoot)).toBe("1");
});

test.each(["/var/lib/etcd", "/var/lib/etcd/data/"])(
  "etcd may have a disk with an old member at %s",
  async (folder) => {
    await guest.run(
      `rm -rf /var/lib/etcd; mkdir -p ${folder}/{lost+found,member}; echo old >${folder}/member/db`,
    );
    const plan = planOf(`kind: ClusterConfiguration\netcd: { local: { dataDir: ${folder} } }`);
    const node = { name: "k-control-1", address: "10.9.0.11", isControlPlane: true };
    const init = scripts.kubeadm("init", renderInit(plan, node), { plan, clusterId: "id", pki: {} });
    // An overlay has no cgroups, so the real kubeadm stops once it has listed what its preflight checks found.
    await step(scripts.setEtcdDataAside(plan), init);
    const log = await guest.run("cat /var/log/kube-foundation-install.log");
    expect(log).toContain(`[WARNING DirAvailable-${folder.replaceAll("/", "-")}]`);
    expect(await guest.run(`test ! -e ${folder}/member; cat ${folder}/member-until-*/db`)).toBe("old");
  },
);
