// A machine without a virtual machine: a throw-away overlay of this Debian in namespaces of its own, with the real
// cloud-init, sshd, sudo and apt. It has no systemd and no disks.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { shellWord } from "../../components/model/shell";
import { eventually } from "./eventually";
import { background } from "./lan";
import { execute } from "./stack";

/** These would act on this machine's kernel, or need systemd. Each only notes its call in /run/calls. */
const NOTED = ["systemctl", "service", "modprobe", "sysctl", "swapoff", "shutdown", "sync"];

/** cloud-init's modules for disks, and those that call out. */
const LEFT_OUT =
  "growpart|resizefs|disk_setup|mounts|seed_random|locale|grub-dpkg|apt-.*|snap|ssh-import-id|keys-to-console|.*-fingerprints";

const START = `
  mount -t tmpfs tmpfs "$1"
  cd "$1"
  mkdir upper work root
  cp -a /opt/libvirt-lab/etc /opt/libvirt-lab/usr upper/
  mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
  cd root
  mount -t proc proc proc
  mount -t tmpfs -o mode=755 tmpfs run
  mount -t tmpfs -o mode=755 tmpfs dev
  for device in null zero random urandom; do touch dev/$device && mount --bind /dev/$device dev/$device; done
  ln -s /proc/self/fd dev/fd
  for program in ${NOTED.join(" ")}; do
    printf '#!/bin/sh\\necho "%s $*" >>/run/calls\\n' $program >usr/local/sbin/$program
    chmod +x usr/local/sbin/$program
  done
  rm -rf etc/apt/sources.list etc/apt/sources.list.d/* etc/apt/apt.conf.d/* var/lib/apt/lists/* etc/ssh/ssh_host_*
  rm -f root/.bashrc etc/resolv.conf etc/hosts etc/hostname
  : >etc/resolv.conf
  : >etc/environment
  echo '127.0.0.1 localhost guest' >etc/hosts
  cp usr/share/openssh/sshd_config etc/ssh/
  grep -q ^sshd: etc/passwd || echo 'sshd:x:64056:65534::/run/sshd:/bin/false' >>etc/passwd
  sed -Ei '/^ - (${LEFT_OUT})$/d' etc/cloud/cloud.cfg
  printf '%s\\n' 'datasource_list: [NoCloud]' 'network: {config: disabled}' >etc/cloud/cloud.cfg.d/99-overlay.cfg
  mkdir -p run/sshd var/lib/cloud/seed/nocloud
  touch run/calls
  exec chroot . sh -c 'echo started; exec sleep infinity'`;

const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin";

export class OverlayGuest {
  folder = mkdtempSync(join(tmpdir(), "kube-foundation-overlay-"));

  /** `within` runs a command in the network namespace that the guest is to have. */
  static async start(within) {
    const guest = new OverlayGuest();
    const unshare = ["unshare", "--mount", "--uts", "--pid", "--kill-child"];
    guest.first = background([...within, ...unshare, "sh", "-ec", START, "sh", guest.folder]);
    await eventually(() => expect(guest.first.printed()).toContain("started"));
    const { pid } = guest.first;
    const init = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
    guest.enter = ["nsenter", "--target", init, "--mount", "--uts", "--net", "--pid", "--root", "--wd"];
    return guest;
  }

  /** Runs a script as root. */
  attempt(script, input = "") {
    return execute([...this.enter, "bash", "-ec", script], { input, env: { PATH } });
  }

  /** The same, but gives what it prints, and throws if it fails. */
  async run(script, input) {
    const { ok, stdout, output } = await this.attempt(script, input);
    if (!ok) throw new Error(`${script} failed:\n${output}`);
    return stdout.trim();
  }

  write(path, text) {
    return this.run(`install -D -m 644 /dev/null ${shellWord(path)}; cat >${shellWord(path)}`, text);
  }

  /** Runs all stages of cloud-init, starts sshd, and gives cloud-init's errors. */
  async boot(userData, metaData = "instance-id: one\n") {
    await this.write("/var/lib/cloud/seed/nocloud/user-data", userData);
    await this.write("/var/lib/cloud/seed/nocloud/meta-data", metaData);
    await this.run(`exec &>/var/log/boot.log
      for stage in 'init --local' init 'modules --mode=config' 'modules --mode=final'; do cloud-init $stage || true; done
      /usr/sbin/sshd`);
    return JSON.parse(await this.run("cat /run/cloud-init/result.json")).v1.errors;
  }

  async stop() {
    this.first.kill("SIGKILL");
    await this.first.end();
    rmSync(this.folder, { recursive: true });
  }
}
