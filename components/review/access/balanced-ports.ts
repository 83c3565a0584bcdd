// What a client reaches through a port of a balancer.
import type { PortSummary } from "../../handoff/summary-inputs";
import { HTTP_PORT, HTTPS_PORT } from "../../haproxy/ports";
import { API_PORT } from "../../model/distributions";
import type { Component } from "../stack";
import { listed, say } from "../words";
import { type Grant, type GrantTarget, tcpPort } from "./grants";

/** The target and the traffic for `port`. A port that leads elsewhere is named by where it leads. */
export function behindPort(
  balancer: GrantTarget,
  { port, targetPort = port, groups }: Pick<PortSummary, "port" | "targetPort" | "groups">,
  owner: Component | undefined,
): Pick<Grant, "to" | "traffic"> {
  const isIngress =
    [HTTP_PORT, HTTPS_PORT].includes(port) &&
    groups.some((group) => owner?.summary.groups?.[group] === "balancer");
  if (isIngress) {
    const to = {
      key: `${balancer.key} ingress`,
      phrase: say`the ingress at ${balancer.phrase}`,
      parts: balancer.parts ?? [balancer],
    };
    return { to, traffic: tcpPort(port) };
  }
  if (targetPort === port && (port === API_PORT || groups.length === 0))
    return { to: balancer, traffic: tcpPort(port) };

  const machines = groups.length > 0 ? say`the group ${listed(groups)}` : say`its members`;
  const through = targetPort === port ? balancer.phrase : say`port ${port} of ${balancer.phrase}`;
  const to = {
    key: `${balancer.key} ${port} ${groups}`,
    phrase: say`${machines} through ${through}`,
    through: balancer.key,
  };
  return { to, traffic: tcpPort(targetPort) };
}
