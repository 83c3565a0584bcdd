// Real HAProxy processes with the rendered configuration, between a client and some web servers.
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { AWAIT_RESYNC } from "../../components/haproxy/machine/scripts";
import { renderHaproxy } from "../../components/haproxy/config";
import { curlAt } from "./curl";
import { eventually } from "./eventually";
import { ingressPlan } from "./ingress";
import { keyPair } from "./key-pair";
import { Lan } from "./lan";
import { execute, succeed } from "./stack";

export const CLIENT = "10.99.1.1";
/** The client's other addresses: `--interface` picks one. */
export const STRANGER = "10.99.2.1";
export const THIRD = "10.99.2.2";
export const SERVERS = ["10.99.3.1", "10.99.3.2", "10.99.3.3"];
/** Nothing listens there. */
export const DEAD_SERVER = CLIENT;

const peers = [1, 2].map((number) => ({ name: `balancer-${number}`, address: `10.99.0.${number}` }));
const groups = { workers: SERVERS.map((address, i) => ({ name: `workers-${i + 1}`, address })) };

function writeFile(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

/** Writes a balancer's files into `folder`, and gives the path of haproxy.cfg. */
export function writeHaproxyFiles(folder, plan) {
  return Object.entries(renderHaproxy(plan)).map(([path, text]) => writeFile(join(folder, path), text))[0];
}

export class HaproxyBench {
  folder = mkdtempSync(join(tmpdir(), "kube-foundation-haproxy-"));

  static async start() {
    const bench = new HaproxyBench();
    const lan = (bench.lan = await Lan.create());
    bench.client = await lan.machine("client", CLIENT, STRANGER, THIRD);
    bench.balancers = [];
    for (const peer of peers)
      bench.balancers.push(new Balancer(bench, peer, await lan.machine(peer.name, peer.address)));

    const { certificate, key } = (bench.serversOwn = keyPair(["tls.test", "*.through.test"]));
    const script = join(__dirname, "web-server.js");
    const pem = bench.file("servers.pem", certificate + key);
    const servers = lan.start([...(await lan.machine("servers", ...SERVERS)), process.execPath, script, pem]);
    await eventually(() => expect(servers.printed()).toContain("listening"));
    return bench;
  }

  file(name, text) {
    return writeFile(join(this.folder, name), text);
  }

  /** Gives both balancers these `ingress` settings, one after the other. */
  async serve(settings, site = {}, listeners = []) {
    const ingress = ingressPlan(settings, { groups, peers, ...site });
    for (const balancer of this.balancers) await balancer.load({ ingress, listeners });
  }

  /** curl's options for trusting this certificate and no other. */
  trusting({ certificate }) {
    return ["--cacert", this.file(`trusted-${certificate.slice(-60).replaceAll(/\W/g, "")}`, certificate)];
  }

  async stop() {
    await this.lan.remove();
    rmSync(this.folder, { recursive: true });
  }
}

class Balancer {
  constructor(bench, { name, address }, within) {
    Object.assign(this, { bench, name, address, within, curl: curlAt(bench.client, address) });
  }

  async worker() {
    return (await curlAt(this.within, "127.0.0.1")("http://localhost:8080/healthz")).headers["x-worker"]?.[0];
  }

  /** Starts or reloads HAProxy as its systemd unit does. Not even a warning may come of the files. */
  async load(plan) {
    const { bench, name, address } = this;
    const previous = join(bench.folder, `${name}.previous`);
    rmSync(previous, { recursive: true, force: true });
    if (this.master) renameSync(join(bench.folder, name), previous);
    const config = writeHaproxyFiles(join(bench.folder, name), { name, address, ...plan });
    const { ok, output } = await execute([...this.within, "haproxy", "-c", "-dW", "-f", config]);
    if (!ok) throw new Error(output);

    const old = await this.worker();
    const configs = [join(previous, "haproxy.cfg"), config];
    await succeed(["bash", "-c", `${AWAIT_RESYNC}; await_resync "$@"`, "-", old ?? "", ...configs]);
    if (this.master) this.master.kill("SIGUSR2");
    else this.master = bench.lan.start([...this.within, "haproxy", "-W", "-f", config]);
    // Until the old process has let go of the ports, either may answer.
    await eventually(async () => {
      if ([old, undefined].includes(await this.worker())) throw new Error(this.master.printed());
      const { stdout } = await execute([...this.within, "ss", "--listening", "--tcp", "--processes"]);
      expect(stdout).not.toContain(`pid=${old},`);
    });
  }
}
