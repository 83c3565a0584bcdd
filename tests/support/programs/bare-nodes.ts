// What 1,000 nodes cost in Pulumi's SDK alone: a port, a host key, a server and a record for each.
import * as openstack from "@pulumi/openstack";
import { PrivateKey } from "@pulumi/tls";

Error.stackTraceLimit = 0;

for (let number = 1; number <= 1000; number++) {
  const name = `node-${number}`;
  const port = new openstack.networking.Port(name, { networkId: "network" });
  const key = new PrivateKey(name, { algorithm: "ED25519" });
  new openstack.compute.Instance(name, { networks: [{ port: port.id }], userData: key.privateKeyOpenssh });
  new openstack.dns.RecordSet(name, { zoneId: "zone", type: "A", records: port.allFixedIps });
}
