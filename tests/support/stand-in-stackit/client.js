// Answers `stackit curl --fail --request METHOD URL` from the made-up project.
const { Cloud } = require("./cloud");
const { TYPES } = require("./types");

const KINDS = {
  "affinity-groups": "AffinityGroup",
  "load-balancers": "Loadbalancer",
  networks: "Network",
  nics: "NetworkInterface",
  "public-ips": "PublicIp",
  rrsets: "DnsRecordSet",
  rules: "SecurityGroupRule",
  "security-groups": "SecurityGroup",
  servers: "Server",
  "volume-attachments": "ServerVolumeAttach",
  volumes: "Volume",
  zones: "DnsZone",
};

const cloud = new Cloud();
const [method, url] = process.argv.slice(-2);
const [outer, outerId, inner, innerId] = new URL(url).pathname
  .replace(/^\/v\d\/projects\/[^/]+\/(regions\/[^/]+\/)?/, "")
  .split("/");
const [kind, id] = inner ? [KINDS[inner], innerId] : [KINDS[outer], outerId];

function rowsOf(kind, key, value) {
  const rows = cloud.all(kind).filter((row) => row[key] === value);
  return rows.map((row) => ({ ...row, id: row[TYPES[kind].idKey], ...inApi[kind]?.(row) }));
}

const inApi = {
  DnsRecordSet: ({ name }) => ({ name: `${name}.` }),
  DnsZone: ({ zoneId }) => ({ recordCount: 2 + rowsOf("DnsRecordSet", "zoneId", zoneId).length }),
  Loadbalancer: (row) =>
    cloud.serves(row)
      ? { status: "STATUS_READY" }
      : { status: "STATUS_ERROR", errors: [{ type: row.error }] },
  SecurityGroup: ({ securityGroupId }) => ({
    rules: rowsOf("SecurityGroupRule", "securityGroupId", securityGroupId),
  }),
  SecurityGroupRule: ({ etherType }) => ({ ethertype: etherType }),
};

if (method === "DELETE") cloud.remove(kind, id);
else if (id) console.log(JSON.stringify(cloud.get(kind, id)));
else {
  const rows = inner ? rowsOf(kind, TYPES[KINDS[outer]].idKey, outerId) : rowsOf(kind);
  const key = { DnsRecordSet: "rrSets", DnsZone: "zones", Loadbalancer: "loadBalancers" }[kind] ?? "items";
  console.log(JSON.stringify({ [key]: rows, totalPages: 1 }));
}
