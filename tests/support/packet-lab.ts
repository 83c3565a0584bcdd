// The OpenStack lab that carries packets, and stacks on it.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./eventually";
import { keyPair } from "./key-pair";
import { changed } from "./openstack-changes";
import { cloudIn, labFolder, labSettings } from "./openstack-lab";
import { succeed } from "./stack";

export const packetLab = cloudIn(`${labFolder}-packets`, "--packets");
const { labCommand, inLab, openstack, openstackAsAdmin } = packetLab;

/** In `allowedCidrs`. */
export const office = { within: inLab };
export const stranger = { within: labCommand("in", "outside") };

/** The README's stack with `changes`, and a name server that keeps the guests' questions inside the lab. */
export function productionStack(changes) {
  return changed(labSettings("Pulumi.prod.yaml"), { "network.nameservers": ["203.0.113.1"], ...changes });
}

/** Has Octavia replace the amphora that holds the balancer's address, and waits until it has. */
export async function failOverActiveAmphora(balancer) {
  const amphorae = () => openstackAsAdmin("loadbalancer amphora list --loadbalancer", balancer);
  const active = (await amphorae()).find(({ role }) => role === "MASTER");
  await openstackAsAdmin("loadbalancer amphora failover", active.id);
  await eventually(async () => {
    await sleep(5000);
    expect((await openstack("loadbalancer show", balancer)).provisioning_status).toBe("ACTIVE");
  }, 900);
  expect((await amphorae()).map(({ id }) => id)).not.toContain(active.id);
}

/** The lab has one, which moves from network to network. */
let metadataService;

export class PacketCluster {
  private readonly servers = [];

  static async create(name, settings) {
    return Object.assign(new PacketCluster(), {
      name,
      settings,
      stack: await packetLab.stackInLab(name, settings),
    });
  }

  /** Brings the stack up, with `changes` to the settings of the last time. */
  async up(changes = {}) {
    this.settings = changed(this.settings, changes);
    const result = await this.stack.configure(this.settings).up("--parallel=32");
    this.outputs = await this.stack.outputs();
    const { resources } = JSON.parse(await this.stack.state()).deployment;
    this.ports = resources.filter(({ type }) => type.endsWith(":Port")).map(({ outputs }) => outputs);
    return result;
  }

  get api() {
    const { apiEndpoint, internalApiEndpoint } = this.outputs.cluster;
    return { public: new URL(apiEndpoint).hostname, private: new URL(internalApiEndpoint).hostname };
  }

  /** `key` is a machine's name without the cluster's, such as `control-1`. */
  machine(key) {
    const name = `${this.name}-${key}`;
    const port = this.ports.find((port) => port.name === name);
    return { within: labCommand("in", name), address: port.allFixedIps[0], portId: port.id };
  }

  /** Octavia's members of a port of the API's balancer. */
  members(port) {
    return openstack("loadbalancer member list", `${this.name}-api-${port}`);
  }

  /** Gives the machine a floating IP that the stack does not know, so that only its firewall keeps outsiders away. */
  async expose(key) {
    const made = await openstack("floating ip create public --port", this.machine(key).portId);
    return made.floating_ip_address;
  }

  /** Starts answer.js on a machine. */
  answer(key, ports, within = this.machine(key).within) {
    const pem = join(this.stack.folder, `${key}.pem`);
    writeFileSync(pem, Object.values(keyPair(["node.test"])).join(""));
    const [program, ...args] = [...within, process.execPath, join(__dirname, "answer.js"), pem, ...ports];
    this.servers.push(spawn(program, args, { stdio: "ignore" }));
    return this.servers.at(-1);
  }

  /** Starts a stand-in for the metadata service, on the port that OVN keeps for it. */
  async answerAsMetadataService() {
    await succeed(labCommand("metadata", this.name));
    metadataService?.kill();
    metadataService = this.answer("metadata", [80], labCommand("in", "metadata"));
  }

  /** Drops whatever reaches the machine, or with `up` ends that. */
  async setLink(key, state) {
    await succeed([...inLab, "ip", "link", "set", `tap${this.machine(key).portId.slice(0, 11)}`, state]);
  }

  /** Ends what the tests started, and leaves the stack's resources in the cloud. */
  abandon() {
    for (const server of this.servers) server.kill();
    this.stack.remove();
  }

  async destroy() {
    await this.stack.destroy("--parallel=32").finally(() => this.abandon());
  }
}
