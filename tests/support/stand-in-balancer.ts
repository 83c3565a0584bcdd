// A balancer without a guest: namespaces with an /etc of their own, the real HAProxy, and scripts for systemd and SELinux.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../components/runtime/run";
import { eventually } from "./eventually";

const PROGRAMS = {
  sudo: 'exec "$@"',
  journalctl: "cat /run/journal",
  systemctl: `running() { test -e /run/haproxy.pid && kill -0 "$(cat /run/haproxy.pid)"; }
case "$*" in
  *is-active*) running ;;
  show*) cat /run/haproxy.pid ;;
  *enable*haproxy-drain|start\\ haproxy-drain) echo "systemctl $*" >>/run/calls; test "$2" != is-enabled ;;
  stop*) kill "$(cat /run/haproxy.pid)" && rm /run/haproxy.pid ;;
  *restart*)
    echo "systemctl $*" >>/run/calls
    if running; then kill -USR2 "$(cat /run/haproxy.pid)"; exit; fi
    haproxy -W -f /etc/haproxy/haproxy.cfg </dev/null >>/run/journal 2>&1 9>&- &
    echo $! >/run/haproxy.pid ;;
esac`,
  // A long wait lasts until the test says that it is over.
  sleep: `case $1 in 0.*|?) exec /bin/sleep "$1" ;; esac
echo "$1" >/run/waiting; until test -e /run/waited; do /bin/sleep 0.1; done`,
  getsebool: 'state=$(cat /run/selinux) && echo "$1 --> $state"',
  setsebool: 'echo "setsebool $*" >>/run/calls; echo on >/run/selinux',
  setenforce: 'echo "setenforce $*" >>/run/calls',
};

const BOOT = `
  mount -t tmpfs tmpfs /run
  mkdir /run/upper /run/work /run/cloud-init
  mount -t overlay -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work overlay /etc
  rm -rf /etc/haproxy/* /etc/keepalived/*
  mkdir -p /etc/systemd/system
  echo '{"v1": {"errors": []}}' >/run/cloud-init/result.json
  echo booted
  read -r _`;

/** Gives the function that runs a command on it, and `stop`, which ends all of its processes. */
export async function standInBalancer(bench, { within }) {
  const bin = mkdtempSync(join(bench.folder, "bin-"));
  for (const [name, text] of Object.entries(PROGRAMS))
    writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });

  const unshare = ["unshare", "--mount", "--pid", "--fork", "--mount-proc"];
  const init = bench.lan.start([...within, ...unshare, "bash", "-ec", BOOT]);
  await eventually(() => expect(init.printed()).toBe("booted\n"));

  const inside = [
    "--target",
    `${init.pid}`,
    "--mount",
    "--net",
    `--pid=/proc/${init.pid}/ns/pid_for_children`,
  ];
  const shell = ["env", `PATH=${bin}:${process.env.PATH}`, "bash", "-c"];
  return {
    run: (command, options) => run("nsenter", [...inside, ...shell, command], options),
    stop: () => init.stdin.end("\n"),
  };
}
