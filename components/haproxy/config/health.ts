import type { BalancerPlan } from "../balancer-plan";
import { HEALTH_PATH, HEALTH_PORT, LEAVE_PATH, SERVERS_PATH } from "../ports";
import { type Lines, section } from "./syntax";

/** An HAProxy condition that is true while the machine is shutting down. */
export const LEAVING = "{ var(proc.leaving) -m found }";

/**
 * The health page. Its status says whether this machine wants clients, and `x-worker` names the process that takes
 * them.
 */
export function healthFrontend({ ingress }: BalancerPlan, otherPages: Lines): string {
  const answer = (status: number) => `http-request return status ${status} hdr x-worker %pid if`;
  return section(
    "frontend health",
    "mode http",
    "no log",
    `bind ${ingress?.front ? "" : "127.0.0.1"}:${HEALTH_PORT}`,
    "timeout client 10s",
    ingress?.front && [
      `http-request set-var(proc.leaving) bool(1) if METH_POST { path ${LEAVE_PATH} } { src 127.0.0.1 }`,
      `${answer(503)} ${LEAVING}`,
    ],
    `${answer(ingress?.awaitsPush ? 503 : 200)} { path ${HEALTH_PATH} }`,
    otherPages,
    ingress?.front && "http-request deny unless { src 127.0.0.1 }",
    `stats uri ${SERVERS_PATH}`,
  );
}
