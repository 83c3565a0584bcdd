// The servers that run HAProxy, and how a new configuration reaches them.
import * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../../runtime/arguments";
import { BalancerSetup } from "../../haproxy/balancer-setup";
import { OutageGuard } from "../../machines/rollout/outage-guard";
import { IN_SEQUENCE, Rollout } from "../../machines/rollout/rollout";
import type { FixedValue } from "../../runtime/changes";
import type { BalancerPlan } from "../../haproxy/balancer-plan";
import { LARGEST_CLOUD_CONFIG } from "../../haproxy/machine/files";
import { renderCloudInit } from "../../machines/cloud-init";
import type { FirstBoot } from "../../machines/first-boot";
import type { IngressSettings } from "../../haproxy/settings/ingress";
import type { CloudConfig } from "../../model/user-data";
import type { BootedMachine, Fleet } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import { insideCidrsOf } from "../network/subnets";
import { incarnationOf, inRollout } from "./fleet-steps";

interface HaproxyMachinesArgs extends Pick<IngressSettings, "updates" | "userData"> {
  fleet: Fleet;
  /** What messages call the machines. */
  what: string;
  planOf(machine: FleetMachine): pulumi.Input<BalancerPlan>;
  /** How long it takes until a machine that has come back could serve alone. */
  comebackSeconds: number;
  /** What has to exist before a machine boots. */
  needs?: pulumi.Resource[];
  fixed?: Record<string, FixedValue>;
}

/** Only one machine is ever reloaded, restarted or rebuilt at a time. */
export function bootHaproxyMachines(name: string, args: HaproxyMachinesArgs, parent: pulumi.Resource) {
  const { fleet, what, updates, comebackSeconds, needs = [] } = args;
  const { login } = fleet.args;
  const insideCidrs = insideCidrsOf(fleet.args.network.subnets);
  const userData = (boot: pulumi.Output<FirstBoot>, job: pulumi.Input<CloudConfig>) =>
    pulumi
      .all([boot, job, asOutput({ userData: args.userData, insideCidrs })])
      .apply(([boot, job, options]) => renderCloudInit(boot, { job, ...options }));

  const build = fleet.builder(
    userData(login.sample(fleet.machines.at(-1)?.name ?? ""), LARGEST_CLOUD_CONFIG),
    args.fixed,
  );
  const rollout = new Rollout(IN_SEQUENCE);
  // States hold these guards under the name `-turns`.
  const outages = new OutageGuard(`${name}-turns`, { what }, () => rollout.last, parent);
  const guard = outages.add(fleet.states.inCloud(), updates === "push");

  const booted: BootedMachine[] = [];
  for (const machine of fleet.machines as Required<FleetMachine>[]) {
    const { key, ssh, generation } = machine;
    const plan = args.planOf(machine);
    const peerFingerprint = updates === "replace" ? peerFingerprintOf(fleet, booted) : undefined;
    const setup = new BalancerSetup(key, { plan, generation, peerFingerprint }, parent);
    if (updates === "replace") warnWhileBehind(machine, setup, parent);

    rollout.add((turn) => {
      const after = [guard, ...needs, ...turn];
      const trigger = pulumi.interpolate`${generation}+${setup.record.rebuilds}`;
      const firstBoot = userData(ssh.firstBoot, setup.cloudConfig);
      const made = build(machine, { userData: firstBoot, trigger, after, drains: true });
      booted.push(made);
      if (updates === "replace") return { ...inRollout(fleet, made, [made.server]), connection: undefined };

      const access = {
        host: ssh.host,
        privateKey: login.privateKeys,
        incarnation: incarnationOf(made.server),
        timeoutSeconds: fleet.wanted.readyTimeoutSeconds,
        comebackSeconds,
      };
      return inRollout(fleet, made, [setup.push(access, [...after, ...fleet.sshRules])]);
    });
  }
  fleet.keepKeys();
  return booted;
}

/**
 * Changes in a run in which the settings add, remove, resize or rebuild any of the machines, or an earlier one is
 * replaced.
 */
function peerFingerprintOf(fleet: Fleet, earlier: BootedMachine[]): pulumi.Output<string> {
  return pulumi.jsonStringify([fleet.states.planned(), earlier.map(({ server }) => server.id)]);
}

function warnWhileBehind({ name }: FleetMachine, { record }: BalancerSetup, parent: pulumi.Resource): void {
  const { revision, wanted, settings, builtFrom } = record;
  pulumi.all({ name, revision, wanted, settings, builtFrom }).apply(({ name, ...boot }) => {
    if (boot.revision === boot.wanted) return;
    const why =
      boot.builtFrom === boot.settings
        ? "keeps the configuration that another version of kube-foundation wrote, as a change of version " +
          "rebuilds no machine. To rebuild it with today's, raise its entry in nodeGenerations."
        : "keeps its old configuration, as one run takes down only one machine. " +
          "Once the others serve again, run `pulumi up` to rebuild the next.";
    void pulumi.log.warn(`${name} ${why}`, parent);
  });
}
