// Ubuntu 22.04 and RHEL 9 have HAProxy 2.4, and the labs a later one. So a word that is new in haproxy.cfg fails
// this test. Add it to the list once the manual of 2.4 has it, or else put its line into `onlyIf`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { renderHaproxy } from "../../components/haproxy/config";
import { ingressPlan } from "../support/ingress";
import { keyPair } from "../support/key-pair";

const KNOWN = readFileSync(join(__dirname, "haproxy-2.4-words.txt"), "utf8").trim().split(/\s+/);

const members = [1, 2].map((number) => ({ name: `name-${number}`, address: `10.0.0.${number}` }));
const allowedCidrs = ["192.0.2.0/24"];
const everything = { allowedCidrs, rateLimit: { requests: 1 }, healthCheckPath: "/", proxyProtocol: true };
const routes = [
  { sticky: "cookie" },
  { host: "a.test", path: "/a", sticky: "address", ...everything },
  { host: "*.a.test", allowedCidrs },
  { host: "192.0.2.1", allowedCidrs },
  { host: "b.test", tls: "passthrough", ...everything },
  { host: "c.test", protocol: "grpc" },
  { host: "d.test", protocol: "http2", serverTls: { caCertificate: keyPair(["ca.test"]).certificate } },
].map((route) => ({ group: "name", port: 1, ...route }));
const listeners = ["readyz", "tls", "tcp"].map((healthCheck, i) => ({
  port: 1 + i,
  members,
  healthCheck,
  balancingMethod: ["round-robin", "least-connections", "source-address"][i],
  proxyProtocol: true,
  allowedCidrs: [],
}));

/** The words that HAProxy 2.4 would read, less our own names, paths and patterns. */
function wordsOf(settings, site) {
  const ingress = ingressPlan(settings, { groups: { name: members }, peers: members, ...site });
  const config = renderHaproxy({ ...members[0], listeners, ingress })["haproxy.cfg"];
  return config
    .replaceAll(/^ *\.if version_atleast.*?\.endif$/gms, "")
    .replaceAll(/^#.*|-m reg '.*'|"[^"]*"|password \S+|\^\S+|kube-foundation\/[\w./-]*|(?<= )\/\S*/gm, " ")
    .split(/[^\w.-]+/)
    .filter(
      (word) =>
        /^[a-z]../i.test(word) && !/^(txn|proc|check)\.|name[-_]\d|[\da-f]{12}|\.test$|_\d/.test(word),
    );
}

test("haproxy.cfg has only words that HAProxy 2.4 knows", () => {
  const certificates = { a: keyPair(["a.test"]) };
  const used = new Set([
    ...wordsOf({ routes, certificates }, { front: { proxyProtocol: true }, allowedCidrs }),
    ...wordsOf({ routes: [{ host: "a.test", addresses: ["192.0.2.1"], port: 80 }], certificates }),
    ...wordsOf({ routes: routes.slice(0, 1), certificates }, { awaitsPush: true }),
  ]);
  expect([...used].sort()).toEqual(KNOWN);
});
