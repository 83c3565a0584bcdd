// The jobs that a control plane does by itself, so that a cluster outlives a year in which nobody runs `pulumi up`.
import type { SshHost } from "../../model/ssh";
import { LIST_SNAPSHOTS, saveSnapshot } from "../backups/scripts";
import { type CertificatePolicy, renewalTimes, renewCertificates } from "../certificates/scripts";
import { TAKE_LOCK } from "./node-scripts";
import { FOLDER, put, renderScript, requireMember } from "./script";

export interface TimersPlan {
  clusterId: string;
  version: string;
  backups: { everyHours: number; keep: number };
  certificatePolicy: CertificatePolicy;
}

interface Job {
  name: string;
  description: string;
  script: string;
  /** The lines of the timer's own section. Absent for a job that is switched off. */
  schedule?: string[];
}

const scriptOf = (name: string) => `${FOLDER}/${name}`;

function setUp(clusterId: string, { name, description, script, schedule }: Job): string {
  const unit = `kube-foundation-${name}`;
  const section = `[Unit]\nDescription=${description}\n`;
  return [
    // A job that is running goes on reading the file that it has opened.
    `rm -f ${scriptOf(name)}`,
    put(scriptOf(name), renderScript(requireMember(clusterId), TAKE_LOCK, script)),
    put(
      `/etc/systemd/system/${unit}.service`,
      `${section}[Service]\nType=oneshot\nExecStart=/bin/bash ${scriptOf(name)}\n`,
    ),
    put(
      `/etc/systemd/system/${unit}.timer`,
      [`${section}[Timer]`, ...(schedule ?? []), "[Install]", "WantedBy=timers.target", ""].join("\n"),
    ),
    "systemctl daemon-reload",
    ...(schedule ? ["enable", "restart"] : ["disable --now"]).map(
      (verb) => `systemctl --quiet ${verb} ${unit}.timer`,
    ),
  ].join("\n");
}

/**
 * Installs the timers, and takes a first snapshot to show that this works. `position` is the control plane's place among
 * the others. It gives each an hour of its own for renewals, so that no two restart together.
 */
export function setUpTimers(plan: TimersPlan, host: SshHost, position: number): string {
  const { clusterId, backups, certificatePolicy } = plan;
  const interval = `${backups.everyHours}h`;
  const takesSnapshots = backups.keep > 0;
  const renewal = {
    name: "certificates",
    description: "Renew the certificates of Kubernetes before they end",
    script: renewCertificates(host, certificatePolicy, renewalTimes(certificatePolicy).byTimer),
    schedule: [`OnCalendar=*-*-* ${(2 + position) % 24}:00 UTC`],
  };
  const snapshot = {
    name: "snapshot",
    description: "Save a snapshot of etcd",
    script: saveSnapshot(plan, Math.max(backups.keep, 1)),
    schedule: takesSnapshots
      ? ["OnBootSec=15min", `OnActiveSec=${interval}`, `OnUnitActiveSec=${interval}`]
      : undefined,
  };
  const first = `[[ $(${LIST_SNAPSHOTS}) ]] || bash ${scriptOf(snapshot.name)}`;
  return [setUp(clusterId, renewal), setUp(clusterId, snapshot), ...(takesSnapshots ? [first] : [])].join(
    "\n",
  );
}
