// A cluster with one control plane renews its certificates, and comes back from a snapshot.
// Each test carries on from the one before.
import { join } from "node:path";
import { figure, secondsOf } from "../support/figures";
import { LAB_INSTALL, WEB_MANIFESTS as manifests } from "../support/kubernetes";
import { LabCluster } from "../support/lab-cluster";
import { eventually } from "../support/eventually";
import { commandOn, statusOf } from "../support/review";

jest.setTimeout(90 * 60_000);

const CONTROL = "k-control-1";
let lab, stack, cluster, ssh, snapshot;

const secret = async () => atob((await eventually(() => cluster.get("secret", "kept"), 300)).data.value);
const writeSecret = async (value) => {
  await cluster.kubectl("delete", "secret", "kept", "--ignore-not-found");
  await cluster.kubectl("create", "secret", "generic", "kept", `--from-literal=value=${value}`);
};
const podsOnWorker = () => ssh("k-workers-1", "pgrep -f '^busybox httpd' | sort -n | head -n 1");

async function restore(title) {
  const before = await podsOnWorker();
  const restored = async () =>
    expect(await commandOn(stack, "restore", [snapshot, "--yes"])).toMatchObject({ status: 0 });
  figure(title, `${Math.round(await secondsOf(restored))} s`);
  expect(await secret()).toBe("saved");
  expect(await cluster.nodes()).toEqual([`${CONTROL} Ready`, "k-workers-1 Ready"]);
  expect(await podsOnWorker()).toBe(before);
  expect((await stack.preview("--refresh")).changes).toEqual([]);
}

beforeAll(async () => {
  cluster = await LabCluster.start();
  ({ lab, stack } = cluster);
  snapshot = join(stack.folder, "snapshot.db");
  await cluster.configure({ install: { manifests } }).up();
  ssh = await lab.sshTo(stack);
  await cluster.kubectl("rollout", "status", "deployment/web", "--timeout", "10m");
});
afterAll(() => lab.stop());

test("systemd runs both timers, and status shows the first snapshot", async () => {
  const units = ["certificates", "snapshot"].map((name) => `kube-foundation-${name}`);
  expect(await ssh(CONTROL, `systemctl is-active ${units.map((unit) => `${unit}.timer`).join(" ")}`)).toBe(
    "active\nactive",
  );
  await ssh(CONTROL, `sudo systemctl start ${units.join(" ")}`);
  expect((await statusOf(stack)).healths).toMatchObject({ Backups: "healthy", Certificates: "healthy" });
});

test("up recovers the cluster after its certificates, and a kubelet's, have expired", async () => {
  const configuration = `apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v${LAB_INSTALL.version}\ncertificateValidityPeriod: 1s`;
  await ssh(
    CONTROL,
    `echo '${configuration}' >short.yaml && sudo kubeadm certs renew all --config short.yaml`,
  );
  const expired = await ssh(
    CONTROL,
    "sudo cat /etc/kubernetes/pki/apiserver.crt /etc/kubernetes/pki/apiserver.key",
  );
  await ssh(
    "k-workers-1",
    `echo '${expired}' | sudo tee /var/lib/kubelet/pki/kubelet-client-current.pem && sudo systemctl restart kubelet`,
  );
  await eventually(() => expect(cluster.nodes()).rejects.toThrow(/expired/), 300);

  const { output } = await stack.up();
  expect(output).toContain("k-workers-1: its kubelet's certificate has expired");
  const renewal = async () =>
    (await cluster.get("lease", "--namespace", "kube-node-lease", "k-workers-1")).spec.renewTime;
  const first = await eventually(renewal, 300);
  await eventually(async () => expect(await renewal()).not.toBe(first), 300);
  expect((await statusOf(stack)).healths).toMatchObject({ Certificates: "healthy", etcd: "healthy" });
});

test("a Secret that was changed comes back from the snapshot, and the pod runs on", async () => {
  await writeSecret("saved");
  expect(await commandOn(stack, "backup", [snapshot])).toMatchObject({ status: 0 });
  await writeSecret("later");
  await restore("Restoring one control plane in place");
});

test("the Secret also comes back after the control plane was destroyed with its disk", async () => {
  await lab.virsh("destroy", CONTROL);
  await lab.virsh("undefine", CONTROL, "--storage", "vda");
  expect((await stack.attempt("up", "--refresh")).output).toContain("`kube-foundation restore`");
  await restore("Restoring on a blank machine");
});
