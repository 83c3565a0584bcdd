// A route's `hosts`, `protocol` and `serverTls`.
import { ingressPlan } from "../support/ingress";
import { keyPair } from "../support/key-pair";

const serverTls = { caCertificate: keyPair(["ca.test"]).certificate };
const planOf = (...routes) =>
  ingressPlan({ routes: routes.map((route) => ({ addresses: ["192.0.2.1"], port: 80, ...route })) });

test.each([[["A.test.", "b.test", "a.test"]], ["a.test, b.test"]])("hosts: %j is two routes", (hosts) => {
  expect(planOf({ hosts }).routes).toEqual(planOf({ host: "a.test" }, { host: "b.test" }).routes);
});

test.each([
  [[{ host: ["a.test", "b.test"] }], "write one host here, or several in `hosts`"],
  [[{ host: "a.test", hosts: ["b.test"] }], "the route already has a `host`"],
  [[{ hosts: [] }], "list at least one host"],
  [[{ host: "a.test" }, { hosts: ["b.test", "a.test"] }], "routes[0] has the host a.test and the same path"],
  [[{ host: "a.test", tls: "reencrypt" }], "write terminate, and add serverTls"],
  [[{ host: "a.test", tls: "passthrough", protocol: "grpc" }], "the client itself talks to the servers"],
  [[{ host: "a.test", tls: "passthrough", serverTls }], "the client itself talks to the servers"],
  [[{ protocol: "gRPC", healthCheckPath: "/healthz" }], "a gRPC server answers no request for a page"],
  [[{ host: "*.a.test", serverTls }], "add the servers' own in `name`"],
  [[{ host: "a.test", serverTls: { name: "a.test" } }], "serverTls.caCertificate"],
  [[{ serverTls: { ...serverTls, name: "a.test verify none" } }], "serverTls.name"],
])("%j is refused", (routes, why) => expect(() => planOf(...routes)).toThrow(why));
