import type * as pulumi from "@pulumi/pulumi";
import { checkTiming } from "../model/api";
import { tcp } from "../model/traffic";
import { asOutput } from "../runtime/arguments";
import { EVERYONE } from "../validation/addresses";
import { mapInput } from "../validation/inputs";
import { type Fleet, newServersOf } from "./machines/fleet";
import type { BalancerPlan } from "./plan/balancers";
import type { Site } from "./site";

/** The most that STACKIT takes. Its default of five minutes would cut idle watches and `kubectl exec` sessions. */
const IDLE_TIMEOUT = "3600s";

/** Registers a balancer, and the rules that let it reach its targets. Gives what must exist before it serves. */
export function buildBalancer(
  site: Site,
  plan: BalancerPlan,
  address: pulumi.Input<string>,
  fleets: Fleet[],
): pulumi.Resource[] {
  const { clusterName, api, stackit, ingress } = site.settings;
  const { purpose, ports, allowedCidrs } = plan;
  const servingOf = (groups: string[]) => fleets.filter(({ group }) => groups.includes(group.name));
  const { monitor = {}, balancingMethod = "round-robin" as const } =
    purpose === "ingress" && ingress ? {} : api;
  const activeHealthCheck = mapInput(monitor, (given) => {
    const { intervalSeconds, timeoutSeconds, ...thresholds } = checkTiming(given);
    return {
      interval: `${intervalSeconds}s`,
      intervalJitter: "1s",
      timeout: `${timeoutSeconds}s`,
      ...thresholds,
    };
  });

  const targetPools = ports.map(({ port, targetPort, groups, ofControlPlane }) => {
    const machines = servingOf(groups).flatMap((fleet) =>
      fleet.machines.map(({ name, address }) => ({ displayName: name, ip: address })),
    );
    const targets = asOutput({ machines, others: ofControlPlane ? api.members : undefined }).apply(
      ({ machines, others = [] }) => {
        const all = [...others.map((ip) => ({ displayName: ip.replaceAll(".", "-"), ip })), ...machines];
        return [...new Map(all.map((target) => [target.ip, target])).values()];
      },
    );
    const sessionPersistence = {
      useSourceIpAddress: mapInput(balancingMethod, (method) => method === "source-address"),
    };
    return { name: `port-${port}`, targetPort, targets, activeHealthCheck, sessionPersistence };
  });
  const listeners = ports.map(({ port, proxyProtocol }) => ({
    ...{ displayName: `port-${port}`, port, targetPool: `port-${port}`, tcp: { idleTimeout: IDLE_TIMEOUT } },
    protocol: mapInput(proxyProtocol, (isOn) => (isOn ? "PROTOCOL_TCP_PROXY" : "PROTOCOL_TCP")),
  }));
  // The list is always sent, as the provider would keep an old one, and none at all admits everyone.
  const acls = allowedCidrs.includes(EVERYONE)
    ? [EVERYONE]
    : asOutput({ ...site.network, ofNodes: site.nodesPublicAddresses }).apply(
        ({ cidr, publicIp, ofNodes }) => {
          const own = [publicIp ?? [], ofNodes]
            .flat()
            .filter(Boolean)
            .map((address) => `${address}/32`);
          return [...new Set([...allowedCidrs, cidr, ...own])].sort();
        },
      );

  const servers = newServersOf(
    servingOf(ports.flatMap(({ groups }) => groups)).flatMap(({ booted }) => booted),
  );
  const balancer = site.project.make(
    "Loadbalancer",
    `${site.name}-${purpose}`,
    {
      ...{
        name: `${clusterName}-${purpose}`,
        planId: stackit.loadBalancerPlan,
        externalAddress: address,
        listeners,
        targetPools,
      },
      networks: [{ networkId: site.network.networkId, role: "ROLE_LISTENERS_AND_TARGETS" }],
      options: { acls, privateNetworkOnly: false },
      // Otherwise the balancer adds a group to its targets' interfaces, and their next update takes it away.
      disableSecurityGroupAssignment: true,
    },
    // A balancer fails if one of its targets has no server.
    {
      parent: site.parent,
      dependsOn: servers.then<pulumi.Resource[], never>((all) => [...site.opts.dependsOn, ...all]),
    },
  );
  const sender = { name: `${purpose}-balancer`, remoteSecurityGroupId: balancer.loadBalancerSecurityGroupId };
  const rules = ports.flatMap(({ groups, targetPort }) =>
    servingOf(groups).map(({ firewall }) => firewall.allowFrom(tcp(targetPort), sender)),
  );
  return [balancer, ...rules];
}
