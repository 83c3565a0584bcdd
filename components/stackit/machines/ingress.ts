// The ingress tier's HAProxy machines. Only one of them is ever reloaded, restarted or rebuilt at a time.
import { BalancerSetup } from "../../haproxy/balancer-setup";
import { IngressSetup } from "../../haproxy/ingress-setup";
import { PEER_PORT, STATISTICS_PORT } from "../../haproxy/ports";
import type { IngressSettings } from "../../haproxy/settings/ingress";
import { renderCloudInit } from "../../machines/cloud-init";
import { OutageGuard } from "../../machines/rollout/outage-guard";
import { IN_SEQUENCE, Rollout } from "../../machines/rollout/rollout";
import { routedPodRanges } from "../../model/firewall";
import { tcp } from "../../model/traffic";
import { asOutput } from "../../runtime/arguments";
import type { MachineGroup } from "../plan/groups";
import type { Site } from "../site";
import { Fleet } from "./fleet";
import type { FleetMachine, JumpHost } from "./fleet-addresses";
import { inRollout } from "./steps";

/** The balancer trusts a machine again after two good checks, which takes 2 × (5 + 1 + 3) s at worst. */
const COMEBACK_SECONDS = 20;

const membersOf = ({ machines }: Fleet) => machines.map(({ name, address }) => ({ name, address }));

export function buildIngress(
  site: Site,
  group: MachineGroup,
  ingress: IngressSettings,
  nodes: Fleet[],
  bastion?: JumpHost,
) {
  const { name, parent, network, login } = site;
  const fleet = new Fleet(site, group, { bastion });
  const pods = routedPodRanges(site.settings.network);
  fleet.firewall.allowFrom(tcp(PEER_PORT), fleet.firewall);
  for (const range of [{ name: "network", ipRange: network.cidr }, ...pods, ...ingress.metricsAllowedCidrs])
    fleet.firewall.allowFrom(tcp(STATISTICS_PORT), range);
  const routed = new Set<Fleet>();
  for (const route of ingress.routes) {
    const servers = nodes.find(({ group }) => group.name === route.group);
    servers?.firewall.allowFrom(tcp(route.port), fleet.firewall);
    if (servers) routed.add(servers);
  }

  const setup = new IngressSetup(`${name}-ingress`, ingress, asOutput(membersOf(fleet)), parent);
  const plan = setup.plan(
    asOutput({
      groups: Object.fromEntries([...routed].map((each) => [each.group.name, membersOf(each)])),
      insideCidrs: [network.cidr, ...pods],
      front: { proxyProtocol: ingress.proxyProtocol },
    }),
  );
  const rollout = new Rollout(IN_SEQUENCE);
  const outages = new OutageGuard(
    `${name}.ingress-rollout`,
    { what: "ingress machines" },
    () => rollout.last,
    parent,
  );
  const guard = outages.add(fleet.states, true);
  for (const machine of fleet.machines as (FleetMachine & Required<Pick<FleetMachine, "ssh">>)[]) {
    const { key, ssh, address, generation } = machine;
    const own = new BalancerSetup(
      key,
      { plan: asOutput({ name: machine.name, address, listeners: [], ingress: plan }), generation },
      parent,
    );
    const userData = asOutput({
      boot: ssh.firstBoot,
      job: own.cloudConfig,
      userData: group.userData,
      insideCidrs: [network.cidr],
    }).apply(({ boot, ...options }) => renderCloudInit(boot, options));
    rollout.add((after) => {
      const booted = fleet.boot(machine, { userData: () => userData, after, needs: [guard] });
      const access = {
        host: ssh.host,
        privateKey: login.privateKeys,
        incarnation: booted.incarnation,
        timeoutSeconds: group.readyTimeoutSeconds,
      };
      const pushed = own.push({ ...access, comebackSeconds: COMEBACK_SECONDS }, [
        guard,
        ...after,
        ...fleet.sshRules,
      ]);
      return inRollout(fleet, booted, [pushed], [guard]);
    });
  }
  fleet.keepKeys();
  return { fleet, outputs: setup.outputs };
}
