// The inputs of the STACKIT plugin 0.0.7 that the stack may use, with the limits that STACKIT's API states for them.
// stackit/inputs.provider.test.ts holds the names and types to the plugin's own schema.
const { z } = require("zod");

const object = (shape) => z.strictObject(shape);
const unique = (key) => (items) => new Set(items.map((item) => item[key])).size === items.length;

const id = z.guid();
const port = z.int().min(1).max(65535);
const name = z
  .string()
  .max(63)
  .regex(/^[A-Za-z0-9]+([ /._-]*[A-Za-z0-9]+)*$/);
const hostName = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/i);
const balancerName = z.string().regex(/^[0-9a-z]([0-9a-z-]{0,61}[0-9a-z])?$/);
const label = z.string().regex(/^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i);
const labels = z
  .record(
    label.refine((key) => !key.startsWith("stackit-")),
    label.or(z.literal("")),
  )
  .optional();
const seconds = (most = Infinity) =>
  z
    .string()
    .regex(/^\d+s$/)
    .refine((text) => parseInt(text) <= most);
const inRegion = { projectId: id, region: z.string().regex(/^[a-z]{2}\d{2}$/) };

const listener = object({
  displayName: balancerName,
  port,
  protocol: z.enum(["PROTOCOL_TCP", "PROTOCOL_TCP_PROXY", "PROTOCOL_UDP", "PROTOCOL_TLS_PASSTHROUGH"]),
  targetPool: balancerName,
  tcp: object({ idleTimeout: seconds(3600) }).optional(),
});
const target = object({
  displayName: z.string().regex(/^[0-9a-z]([0-9a-z-]{0,61}[0-9a-z])?$/i),
  ip: z.ipv4(),
});
const pool = object({
  name: balancerName,
  targetPort: port,
  targets: z.array(target).min(1).max(250).refine(unique("ip")),
  activeHealthCheck: object({
    ...{ interval: seconds(), intervalJitter: seconds(), timeout: seconds() },
    ...{ healthyThreshold: z.int().min(1), unhealthyThreshold: z.int().min(1) },
  }),
  sessionPersistence: object({ useSourceIpAddress: z.boolean() }).optional(),
});

/** `replaces` are the inputs whose change replaces the resource, and `idKey` is the output with its id in the API. */
const type = (idKey, replaces, shape) => ({
  idKey,
  replaces: ["projectId", "region", ...replaces],
  inputs: object(shape),
});

const TYPES = {
  AffinityGroup: type("affinityGroupId", ["name", "policy"], {
    ...inRegion,
    name,
    policy: z.enum(["soft-anti-affinity", "hard-anti-affinity", "soft-affinity", "hard-affinity"]),
  }),
  DnsRecordSet: type("recordSetId", ["zoneId", "type"], {
    ...{ projectId: id, zoneId: id, name: z.string().max(253), ttl: z.int().min(60) },
    ...{ type: z.enum(["A", "AAAA", "CNAME"]), records: z.array(z.string()).min(1) },
  }),
  DnsZone: type("zoneId", ["dnsName"], {
    ...{ projectId: id, name: z.string().max(63), dnsName: z.string().regex(/[^.]$/) },
    ...{ contactEmail: z.email(), defaultTtl: z.int().min(60) },
  }),
  Loadbalancer: type("name", ["name", "externalAddress", "networks", "disableSecurityGroupAssignment"], {
    ...inRegion,
    name: balancerName,
    planId: z.enum(["p10", "p50", "p250", "p750"]).optional(),
    externalAddress: z.ipv4(),
    networks: z.array(object({ networkId: id, role: z.literal("ROLE_LISTENERS_AND_TARGETS") })).length(1),
    options: object({
      acls: z.array(z.cidrv4()).optional(),
      privateNetworkOnly: z.boolean().optional(),
    }).optional(),
    disableSecurityGroupAssignment: z.boolean().optional(),
    listeners: z.array(listener).min(1).max(20).refine(unique("port")),
    targetPools: z.array(pool).min(1).max(20).refine(unique("name")),
  }),
  Network: type("networkId", ["ipv4Prefix", "routed"], {
    ...{ ...inRegion, name, labels, routed: z.boolean() },
    ...{ ipv4Prefix: z.cidrv4(), ipv4Nameservers: z.array(z.ipv4()).max(3) },
  }),
  NetworkInterface: type("networkInterfaceId", ["networkId", "ipv4"], {
    ...{ ...inRegion, name, labels, networkId: id, ipv4: z.ipv4().optional() },
    ...{ securityGroupIds: z.array(id), allowedAddresses: z.array(z.cidrv4()).optional() },
  }),
  PublicIp: type("publicIpId", [], { ...inRegion, labels, networkInterfaceId: id.optional() }),
  SecurityGroup: type("securityGroupId", [], { ...inRegion, name, labels, description: z.string().max(127) }),
  SecurityGroupRule: type(
    "securityGroupRuleId",
    [
      "securityGroupId",
      "direction",
      "etherType",
      "protocol",
      "portRange",
      "ipRange",
      "remoteSecurityGroupId",
    ],
    {
      ...{
        ...inRegion,
        securityGroupId: id,
        direction: z.enum(["ingress", "egress"]),
        etherType: z.enum(["IPv4", "IPv6"]),
      },
      protocol: object({
        name: z
          .enum("ah dccp egp esp gre icmp igmp ipip ospf pgm rsvp sctp tcp udp udplite vrrp".split(" "))
          .optional(),
        number: z.int().min(0).max(255).optional(),
      }).optional(),
      portRange: object({ min: port, max: port }).optional(),
      ...{ ipRange: z.cidrv4().optional(), remoteSecurityGroupId: id.optional() },
    },
  ),
  Server: type(
    "serverId",
    ["availabilityZone", "networkInterfaces", "userData", "affinityGroup", "agent", "bootVolume"],
    {
      ...{
        ...inRegion,
        name: hostName,
        labels,
        machineType: z.string(),
        networkInterfaces: z.array(id).min(1),
      },
      ...{ availabilityZone: z.string().optional(), affinityGroup: id.optional() },
      agent: object({ provisioningPolicy: z.enum(["ALWAYS", "NEVER", "INHERIT"]) }).optional(),
      userData: z
        .string()
        .refine((text) => Buffer.from(text).toString("base64").length <= 65535)
        .optional(),
      bootVolume: object({
        ...{ sourceType: z.literal("image"), sourceId: id, size: z.int().min(1) },
        ...{ performanceClass: z.string().optional(), deleteOnTermination: z.boolean().optional() },
      }),
    },
  ),
  ServerVolumeAttach: type("volumeId", ["serverId", "volumeId"], { ...inRegion, serverId: id, volumeId: id }),
  Volume: type("volumeId", ["availabilityZone", "performanceClass"], {
    ...{ ...inRegion, name, labels, availabilityZone: z.string() },
    ...{ size: z.int().min(1), performanceClass: z.string().optional() },
  }),
};

const LOOK_UPS = {
  getDnsZone: object({ projectId: id, dnsName: z.string() }),
  getImage: object({ ...inRegion, imageId: id }),
  getMachineType: object({ ...inRegion, filter: z.string() }),
  getNetwork: object({ ...inRegion, networkId: id }),
};

/** What is wrong with inputs. The real plugin would pass most of this over in silence. */
function problemsOf(schema, inputs) {
  return (schema.safeParse(inputs).error?.issues ?? []).map(
    ({ path, message }) => `${path.join(".")}: ${message}`,
  );
}

module.exports = { LOOK_UPS, problemsOf, TYPES };
