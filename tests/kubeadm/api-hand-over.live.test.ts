// A control plane hands the API's clients over to another. Both API servers, their etcd and HAProxy are real.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { renderScript } from "../../components/kubeadm/scripts/script";
import { STAYS_IN_POOL, withoutApiClients } from "../../components/kubeadm/upgrade/api-hand-over";
import { withClients } from "../support/clients";
import { curlAt } from "../support/curl";
import { eventually } from "../support/eventually";
import { ApiServer, makeCertificates, startEtcd } from "../support/api-server";
import { writeHaproxyFiles } from "../support/haproxy";
import { Lan } from "../support/lan";
import { execute, succeed } from "../support/stack";

const [BALANCER, LEAVING, STAYING, CLIENT, POD] = ["0.1", "1.1", "1.2", "2.1", "9.1"].map(
  (end) => `10.98.${end}`,
);
const folder = mkdtempSync(join(tmpdir(), "kube-foundation-hand-over-"));
const path = (...parts) => join(folder, ...parts);

const KEEPS_API_SERVER = "pkill() { :; }";

let lan, within, leaving;

const statusAtLeaving = async (from) => (await curlAt(from, LEAVING)("https://api:6443/readyz", "-k")).status;

/** Runs the script on the leaving machine, where `pkill` reaches only its API server, and a pause is short. */
function handOver(work, otherStandIns = "") {
  const standIns = `logged() { "$@"; }
systemctl() { echo "$*" >>${path("systemctl")}; }
pkill() { kill -TERM ${leaving.process.pid}; }
sleep() { command sleep "\${1/20/3}"; }`;
  const script = withoutApiClients({ address: LEAVING, nodes: [LEAVING, STAYING], hasBalancer: true }, work);
  const input = renderScript(
    standIns,
    otherStandIns,
    script.replaceAll("/etc/kubernetes", path("kubernetes")),
  );
  return execute([...within.leaving, "bash", "-s"], { input });
}

beforeAll(async () => {
  lan = await Lan.create();
  within = {};
  const machines = { balancer: BALANCER, leaving: LEAVING, staying: STAYING, client: CLIENT, pod: POD };
  for (const [name, address] of Object.entries(machines)) within[name] = await lan.machine(name, address);

  await makeCertificates(within.leaving, folder, [LEAVING, STAYING]);
  mkdirSync(path("kubernetes/manifests"));
  writeFileSync(path("kubernetes/manifests/kube-controller-manager.yaml"), "- --cluster-cidr=10.98.9.0/24\n");
  const etcd = startEtcd(lan, within.staying, folder, STAYING);
  leaving = new ApiServer(lan, within.leaving, { folder, etcd, address: LEAVING });
  const staying = new ApiServer(lan, within.staying, { folder, etcd, address: STAYING });
  await Promise.all([leaving.start(), staying.start()]);

  const members = [LEAVING, STAYING].map((address, i) => ({ name: `control-${i + 1}`, address }));
  // The slower checks leave a request time to finish on a busy machine.
  const listeners = [{ port: 6443, healthCheck: "tcp", members, monitor: { unhealthyThreshold: 10 } }];
  const config = writeHaproxyFiles(folder, { name: "balancer", address: BALANCER, listeners });
  lan.start([...within.balancer, "haproxy", "-f", config]);
});
afterAll(async () => {
  await lan?.remove();
  rmSync(folder, { recursive: true });
});

test("no request fails while the API server is restarted and killed, and nodes and pods still reach it", async () => {
  const clients = [`fresh=https://${BALANCER}:6443/version`];
  const { failures } = await withClients(within.client, BALANCER, clients, async () => {
    const ended = handOver(`touch ${path("begun")}; until [[ -e ${path("done")} ]]; do sleep 0.1; done`);
    await eventually(() => expect(leaving.process.exitCode).not.toBeNull());
    expect(existsSync(path("begun"))).toBe(false);
    await leaving.start();
    await eventually(() => expect(existsSync(path("begun"))).toBe(true));
    const statuses = await Promise.all([within.client, within.staying, within.pod].map(statusAtLeaving));
    expect(statuses).toEqual([0, 200, 200]);

    leaving.process.kill("SIGKILL");
    await leaving.process.end();
    writeFileSync(path("done"), "");
    await leaving.start();
    expect(await ended).toMatchObject({ ok: true });
  });
  expect(failures).toEqual([]);
  expect(await statusAtLeaving(within.client)).toBe(200);
});

test("a step that fails leaves no rule behind, and starts the kubelet", async () => {
  writeFileSync(path("systemctl"), "");
  const { ok, output } = await handOver("iptables-save; false", KEEPS_API_SERVER);
  expect([ok, output]).toEqual([false, expect.stringContaining("KUBE-FOUNDATION-API")]);
  expect(await succeed([...within.leaving, "iptables-save"])).not.toContain("KUBE-FOUNDATION");
  expect(readFileSync(path("systemctl"), "utf8")).toBe("start kubelet\n");
});

test("a rule that can't be removed fails the step, so that no other control plane leaves the pool", async () => {
  writeFileSync(path("systemctl"), "");
  const keepsRule = `iptables() { [[ $* != *" -F "* ]] && command iptables "$@"; }`;
  expect(await handOver(keepsRule, KEEPS_API_SERVER)).toMatchObject({ ok: false });
  expect(readFileSync(path("systemctl"), "utf8")).toBe("start kubelet\n");
  await handOver("true", KEEPS_API_SERVER);
  expect(await statusAtLeaving(within.client)).toBe(200);
});

test("a machine whose iptables fails is upgraded all the same, and says so", async () => {
  const { ok, stdout } = await handOver(
    "echo upgraded",
    `${KEEPS_API_SERVER}; iptables() { false; }; export -f iptables`,
  );
  expect([ok, stdout]).toEqual([true, expect.stringMatching(`${STAYS_IN_POOL}\n.*upgraded\n`)]);
});
