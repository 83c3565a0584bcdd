// The ports of an HAProxy machine.
export const HTTP_PORT = 80;
export const HTTPS_PORT = 443;
export const HEALTH_PORT = 8080;
export const HEALTH_PATH = "/healthz";
/** Asked from the machine itself, it makes the health page fail until HAProxy is next started or reloaded. */
export const LEAVE_PATH = "/leave";
/** Serves `/metrics` and `/stats`. */
export const STATISTICS_PORT = 8404;
/** Where the machines share their stick tables. */
export const PEER_PORT = 10000;
/** The same behind its allow-list, on loopback. */
export const LOCAL_PEER_PORT = 10001;
/** Where TLS is ended once its server name has been read, on loopback. */
export const LOCAL_TLS_PORT = 10002;
