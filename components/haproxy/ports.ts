// The ports of an HAProxy machine.
export const HTTP_PORT = 80;
export const HTTPS_PORT = 443;
export const HEALTH_PORT = 8080;
export const HEALTH_PATH = "/healthz";
/**
 * A POST to this path from the machine itself makes the health page fail, until HAProxy is next started or reloaded.
 */
export const LEAVE_PATH = "/leave";
/** Shows the machine itself the state of every server, for `kube-foundation status`. */
export const SERVERS_PATH = "/stats";
/** Serves `/metrics` and `/stats`. */
export const STATISTICS_PORT = 8404;
/** Where the machines share their stick tables. */
export const PEER_PORT = 10000;
/** The loopback port of the peers section. `PEER_PORT` forwards to it once the sender has passed the allow-list. */
export const LOCAL_PEER_PORT = 10001;
/**
 * The loopback port on which TLS is terminated, after port 443 has read the server name and found no passthrough
 * route.
 */
export const LOCAL_TLS_PORT = 10002;
