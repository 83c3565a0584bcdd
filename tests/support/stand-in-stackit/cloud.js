// A made-up STACKIT project in a folder, with a file for each resource. It has the provider's faults that the stack
// goes round (docs/stackit.md), so that a stack which forgets one of them fails.
const { randomUUID } = require("node:crypto");
const { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { TYPES } = require("./types");

const fail = (message) => {
  throw new Error(message);
};

class Cloud {
  constructor(folder = process.env.STAND_IN_STACKIT) {
    this.folder = folder;
  }

  path = (kind, id) => join(this.folder, `${kind}.${id}.json`);
  find = (kind, id) =>
    existsSync(this.path(kind, id)) ? JSON.parse(readFileSync(this.path(kind, id), "utf8")) : undefined;
  get = (kind, id) => this.find(kind, id) ?? fail(`404: no ${kind} ${id}`);
  named = (kind, name) => this.all(kind).find((row) => row.name === name);

  all(kind) {
    const files = readdirSync(this.folder).filter(
      (file) => file.startsWith(`${kind}.`) && file.endsWith(".json"),
    );
    return files.flatMap((file) => this.find(kind, file.split(".")[1]) ?? []);
  }

  /** The kinds of all resources, without repeats. */
  kinds = () => Object.keys(TYPES).filter((kind) => this.all(kind).length > 0);

  save(kind, row) {
    const path = this.path(kind, row[TYPES[kind].idKey]);
    writeFileSync(`${path}.new`, JSON.stringify(row));
    renameSync(`${path}.new`, path);
    return row;
  }

  /** Has the next creation of a server with this name end in ERROR. */
  spoil = (name) => writeFileSync(join(this.folder, `spoil-${name}`), "");

  publicAddress() {
    const taken = [
      ...this.all("PublicIp").map(({ ip }) => ip),
      ...this.all("Network").map(({ publicIp }) => publicIp),
    ];
    return Array.from({ length: 250 }, (_, i) => `203.0.113.${i + 2}`).find((ip) => !taken.includes(ip));
  }

  create(kind, inputs) {
    const row = { [TYPES[kind].idKey]: randomUUID(), createdAt: new Date().toISOString(), ...inputs };
    if (this.find(kind, row[TYPES[kind].idKey])) fail(`409: this ${kind} exists`);
    const made = this.save(kind, { ...row, ...this[`create${kind}`]?.(row) });
    // The provider records nothing of a resource that fails while it waits.
    return made.error ? fail(`waiting for ${kind} ${made.name}: ${made.error}`) : made;
  }

  createNetwork = ({ ipv4Prefix }) => ({ publicIp: this.publicAddress(), ipv4Prefixes: [ipv4Prefix] });
  createPublicIp = () => ({ ip: this.publicAddress() });
  createDnsZone = ({ dnsName }) =>
    this.all("DnsZone").some((zone) => zone.dnsName === dnsName)
      ? fail("409: the zone exists")
      : { primaryNameServer: "ns1.stackit.test" };

  createDnsRecordSet({ zoneId, type, records }) {
    const { dnsName } = this.get("DnsZone", zoneId);
    return {
      records: records.map((value) =>
        type === "CNAME" && !value.endsWith(".") ? `${value}.${dnsName}.` : value,
      ),
    };
  }

  createNetworkInterface({ networkId, ipv4, securityGroupIds }) {
    for (const id of securityGroupIds) this.get("SecurityGroup", id);
    const taken = new Set(this.all("NetworkInterface").map((nic) => nic.ipv4));
    if (taken.has(ipv4)) fail(`409: ${ipv4} is in use`);
    const [a, b, c] = this.get("Network", networkId).ipv4Prefix.split(".").map(Number);
    const addressAt = (offset) => [a, b, c + (offset >> 8), offset & 255].join(".");
    let offset = 100;
    while (taken.has(addressAt(offset))) offset++;
    return { ipv4: ipv4 ?? addressAt(offset) };
  }

  createSecurityGroupRule(row) {
    for (const id of [row.securityGroupId, row.remoteSecurityGroupId ?? []].flat())
      this.get("SecurityGroup", id);
    const content = (rule) => JSON.stringify(TYPES.SecurityGroupRule.replaces.map((key) => rule[key]));
    if (this.all("SecurityGroupRule").some((rule) => content(rule) === content(row)))
      fail("409: the rule exists");
  }

  createServer({ name, networkInterfaces, availabilityZone = "eu01-m" }) {
    for (const id of networkInterfaces) {
      if (this.serverAt(this.get("NetworkInterface", id))) fail(`409: the interface ${id} is in use`);
    }
    const mark = join(this.folder, `spoil-${name}`);
    const isSpoilt = existsSync(mark);
    rmSync(mark, { force: true });
    return { availabilityZone, status: isSpoilt ? "ERROR" : "ACTIVE", error: isSpoilt ? "ERROR" : undefined };
  }

  createServerVolumeAttach({ serverId, volumeId }) {
    const zones = [this.get("Server", serverId), this.get("Volume", volumeId)].map(
      (row) => row.availabilityZone,
    );
    if (zones[0] !== zones[1]) fail(`400: the server is in ${zones[0]}, and the volume in ${zones[1]}`);
  }

  createLoadbalancer(row) {
    const address =
      this.all("PublicIp").find(({ ip }) => ip === row.externalAddress) ?? fail("no such address");
    this.save("PublicIp", { ...address, networkInterfaceId: randomUUID() });
    const { securityGroupId } = this.create("SecurityGroup", { name: `loadbalancer/${row.name}` });
    for (const nic of row.disableSecurityGroupAssignment ? [] : this.targetsOf(row)) {
      this.save("NetworkInterface", { ...nic, securityGroupIds: [...nic.securityGroupIds, securityGroupId] });
    }
    return { loadBalancerSecurityGroupId: securityGroupId, error: this.errorOf(row) };
  }

  serverAt = (nic) =>
    this.all("Server").find((server) => server.networkInterfaces.includes(nic?.networkInterfaceId));

  targetsOf({ targetPools }) {
    const nics = this.all("NetworkInterface");
    return targetPools.flatMap(({ targets }) =>
      targets.map(({ ip }) => nics.find(({ ipv4 }) => ipv4 === ip)),
    );
  }

  errorOf = (balancer) =>
    this.targetsOf(balancer).every(this.serverAt) ? undefined : "TYPE_TARGET_NOT_ACTIVE";

  /** Whether clients reach the balancer's targets. */
  serves = (balancer) =>
    !balancer.error &&
    this.all("PublicIp").some(
      ({ ip, networkInterfaceId }) => ip === balancer.externalAddress && networkInterfaceId,
    );

  update(kind, id, inputs) {
    const old = this.get(kind, id);
    if (kind === "Volume" && inputs.size < old.size) fail("400: a volume can only grow");
    const row = { ...old, ...inputs };
    // Any update takes an address off its balancer, unless the state knows the balancer's interface.
    if (kind === "PublicIp") row.networkInterfaceId = inputs.networkInterfaceId;
    if (kind === "Loadbalancer") row.error = this.errorOf(row);
    return this.save(kind, row);
  }

  remove(kind, id) {
    const row = this.find(kind, id);
    if (!row) return;
    const has = (other, test) => this.all(other).some(test);
    const isInUse = {
      Network: () =>
        has("NetworkInterface", (nic) => nic.networkId === id) ||
        has("Loadbalancer", ({ networks }) => networks[0].networkId === id),
      NetworkInterface: () => this.serverAt(row),
      PublicIp: () => has("Loadbalancer", ({ externalAddress }) => externalAddress === row.ip),
      SecurityGroup: () => has("NetworkInterface", ({ securityGroupIds }) => securityGroupIds.includes(id)),
      Volume: () => this.find("ServerVolumeAttach", id),
    }[kind];
    if (isInUse?.()) fail(`409: the ${kind} ${row.name ?? id} is in use`);
    rmSync(this.path(kind, id));

    const removeAll = (other, test) =>
      this.all(other)
        .filter(test)
        .forEach((each) => this.remove(other, each[TYPES[other].idKey]));
    if (kind === "Loadbalancer") this.remove("SecurityGroup", row.loadBalancerSecurityGroupId);
    if (kind === "SecurityGroup")
      removeAll("SecurityGroupRule", (rule) =>
        [rule.securityGroupId, rule.remoteSecurityGroupId].includes(id),
      );
    if (kind === "DnsZone") removeAll("DnsRecordSet", ({ zoneId }) => zoneId === id);
    if (kind === "Server") removeAll("ServerVolumeAttach", ({ serverId }) => serverId === id);
    if (kind === "Server" && !row.bootVolume.deleteOnTermination)
      this.create("Volume", { name: `${row.name}-boot` });
  }
}

module.exports = { Cloud };
