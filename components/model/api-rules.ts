import { type PortSettings, publicPortsOf } from "./ports";
import { distributions } from "./distributions";
import type { Problem } from "../validation/problems";
import { noSuchGroup } from "./group-rules";
import { SSH_PORT } from "./ssh";
import { ifKnown } from "../validation/inputs";
import { checkTiming, PAIR_KEYS } from "./api";

export const ONLY_FOR_THE_PAIR = "only the mode virtual-ip has machines of its own; remove this";

/** Paths start inside `api`. */
export function* apiProblems(settings: PortSettings): Iterable<Problem> {
  const { api, distribution, nodeGroups } = settings;
  const { insidePorts, ingressPorts } = distributions[distribution];
  const taken = new Set([...publicPortsOf(settings), ...insidePorts, ...ingressPorts]);

  for (const [index, { port, group }] of api.ports.entries()) {
    if (taken.has(port)) {
      yield {
        path: ["ports", index, "port"],
        fix: "the balancer serves this port already; remove the entry",
      };
    }
    taken.add(port);
    if (group && !Object.hasOwn(nodeGroups, group)) {
      const fix = noSuchGroup(group, Object.keys(nodeGroups));
      yield { path: ["ports", index, "group"], fix, restsOn: [["..", "nodeGroups", group]] };
    }
  }
  if (ifKnown(api.proxyProtocol) && ingressPorts.length === 0) {
    const fix = `${distribution} has no ingress ports, and API servers don't speak PROXY; set it on an entry of ports`;
    yield { path: ["proxyProtocol"], fix, restsOn: [["..", "distribution"]] };
  }
  if (api.floatingIp && !api.public) {
    yield { path: ["floatingIp"], fix: "public is false, so there is no floating IP; remove one of the two" };
  }
  for (const key of api.mode === "virtual-ip" ? [] : PAIR_KEYS.filter((key) => api[key] !== undefined)) {
    yield { path: [key], fix: ONLY_FOR_THE_PAIR, restsOn: [["mode"]] };
  }
}

/** For HAProxy machines that serve the API's ports themselves. Paths start inside `api`. */
export function* sshPortProblems({ api }: PortSettings): Iterable<Problem> {
  for (const [index, { port }] of api.ports.entries()) {
    const fix = "the balancers' own sshd has this port; serve another, with targetPort 22";
    if (port === SSH_PORT) yield { path: ["ports", index, "port"], fix };
  }
}

/** Paths start inside `api`. */
export function* monitorProblems({ api }: PortSettings): Iterable<Problem> {
  const { intervalSeconds, timeoutSeconds } = checkTiming(ifKnown(api.monitor) ?? {});
  if (timeoutSeconds <= intervalSeconds) return;
  const fix = `a check has to end before the next starts; write at most ${intervalSeconds}, or raise intervalSeconds`;
  yield { path: ["monitor", "timeoutSeconds"], fix };
}
