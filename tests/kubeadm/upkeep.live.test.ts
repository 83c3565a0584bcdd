// Certificates, backups and people's logins, with the real kubeadm, etcd and etcdutl, but without guests.
// Each test carries on from the one before.
import { createHash, X509Certificate } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { itemsOf } from "../support/digest";
import { eventually } from "../support/eventually";
import { LAB_INSTALL } from "../support/kubernetes";
import { commandOn, previewOf, statusOf } from "../support/review";
import { execute } from "../support/stack";
import { controlPlanes, settingsFor, StandInNodes } from "../support/stand-in-nodes";

const KEYS = "control-1 control-2 control-3 workers-1";
const THREE = controlPlanes(1, 2, 3);
const MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: applied }";
const FOLDER = "/var/lib/kube-foundation";

let nodes, stack, snapshot;
const configure = (install = {}, keys = KEYS) =>
  stack.configure(settingsFor(keys, { backups: { keep: 2 }, manifests: [MANIFEST], ...install }));
const snapshotsOn = (name) => readdirSync(nodes.path(name, FOLDER, "snapshots"));
const certificateIn = (name, file) => new X509Certificate(readFileSync(nodes.path(name, file)));
const daysLeft = ({ validTo }) => Math.round((new Date(validTo) - Date.now()) / 86_400_000);
const daysLeftOn = (name) => daysLeft(certificateIn(name, "etc/kubernetes/pki/etcd/peer.crt"));
const valueOn = (number) => nodes.etcdctl(number, "get", "value", "--print-value-only");

const lasting = (validity) => `cat >/run/short.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: { advertiseAddress: $ADDRESS }
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v${LAB_INSTALL.version}
certificateValidityPeriod: ${validity}
END`;

/** Has the real kubeadm give these control planes certificates with so long to live. */
const shorten = (names, validity) =>
  Promise.all(
    names.map((name) =>
      nodes.on(name, `${lasting(validity)}\nkubeadm certs renew all --config /run/short.yaml`),
    ),
  );

beforeAll(async () => {
  nodes = await StandInNodes.start();
  stack = await nodes.stack({});
  snapshot = join(stack.folder, "a snapshot.db");
  await configure().up();
  nodes.etcdEvents();
});
afterAll(async () => {
  stack?.remove();
  await nodes.stop();
});

describe("certificates", () => {
  test("up renews those that end soon, one control plane after another, and the summary says so", async () => {
    await shorten(controlPlanes(1, 3), `${80 * 24}h`);
    expect(itemsOf((await previewOf(stack)).text)).toContain(
      "**The certificates of Kubernetes are renewed.** The control planes restart their programs, one at a time.",
    );
    expect((await stack.up()).changes).toEqual(["update KubeadmCertificates kubernetes"]);
    expect(THREE.map(daysLeftOn)).toEqual([365, 365, 365]);
    expect(nodes.etcdEvents()).toEqual(
      controlPlanes(1, 3).flatMap((name) => [`stop ${name}`, `start ${name}`]),
    );
  });

  test("the timer's job renews them in their last 60 days, but not while another member of etcd is down", async () => {
    const job = () => nodes.on("k-control-2", `bash ${FOLDER}/certificates`);
    const moveManifest = (from, to) =>
      nodes.on("k-control-3", `mv /etc/kubernetes/${from}/etcd.yaml /etc/kubernetes/${to}`);
    await shorten(["k-control-2"], `${70 * 24}h`);
    await job();
    expect(daysLeftOn("k-control-2")).toBe(70);

    await shorten(["k-control-2"], `${50 * 24}h`);
    await moveManifest("manifests", ".");
    await eventually(() => expect(nodes.etcdctl(3, "endpoint", "health")).rejects.toThrow());
    await job();
    expect(daysLeftOn("k-control-2")).toBe(50);

    await moveManifest(".", "manifests");
    await eventually(async () => {
      await job();
      expect(daysLeftOn("k-control-2")).toBe(365);
    });
  });

  test("each control plane's timer has an hour of its own, and systemd takes the units", async () => {
    const units = THREE.map((name) => nodes.path(name, "etc/systemd/system"));
    const hours = units.map(
      (folder) =>
        readFileSync(join(folder, "kube-foundation-certificates.timer"), "utf8").match(/OnCalendar.*/)[0],
    );
    expect(new Set(hours).size).toBe(3);
    const own = readdirSync(units[0]).filter((file) => /^kube-foundation-(certificates|snapshot)/.test(file));
    expect(own).toHaveLength(4);
    const verified = await execute([
      "systemd-analyze",
      "verify",
      "--man=no",
      ...own.map((file) => join(units[0], file)),
    ]);
    expect(verified).toMatchObject({ ok: true, output: expect.not.stringContaining("kube-foundation-") });
  });

  test("up finishes a renewal that was cut off while etcd was stopped", async () => {
    await nodes.on(
      "k-control-1",
      `touch ${FOLDER}/renewal-unfinished\nmv /etc/kubernetes/manifests/etcd.yaml ${FOLDER}/manifests-during-renewal`,
    );
    await stack.up();
    expect(await nodes.voters()).toEqual(THREE);
  });

  test("when all have expired, one up renews them over SSH, also a kubelet's, and then rebuilds a worker", async () => {
    const kubelet = "var/lib/kubelet/pki/kubelet-client-current.pem";
    await shorten(THREE, "1s");
    await nodes.on(
      "k-control-2",
      `mkdir -p /var/lib/kubelet/pki\ncat /etc/kubernetes/pki/apiserver.{crt,key} >/${kubelet}`,
    );
    await eventually(() =>
      expect(
        nodes.on("k-control-3", "kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes"),
      ).rejects.toThrow(),
    );
    await eventually(() => expect(nodes.etcdctl(3, "endpoint", "health")).rejects.toThrow());

    const { changes } = await configure({}, KEYS.replace("workers-1", "workers-1:2")).up();
    expect(changes).toContain("replace RandomId workers-1");
    expect(THREE.map(daysLeftOn)).toEqual([365, 365, 365]);
    expect(await nodes.voters()).toEqual(THREE);
    const reissued = new X509Certificate(await nodes.on("k-control-2", `cat /${kubelet}`));
    expect([reissued.subject, daysLeft(reissued)]).toEqual([
      "O=system:nodes\nCN=system:node:k-control-2",
      365,
    ]);
  });

  test("the administrator's certificate is issued anew in its last 90 days", async () => {
    await stack.ageCertificates(80);
    expect((await stack.up()).changes).toContain("replace LocallySignedCert kubernetes-admin");
  });
});

describe("a second person", () => {
  const kubeconfig = (...options) => commandOn(stack, "kubeconfig", options);
  async function may(text, verb) {
    const token = parse(text).users[0].user.token;
    const login = ["--kubeconfig=/dev/null", "--server=https://10.9.0.11:6443", `--token=${token}`];
    const trust = `--certificate-authority=${nodes.path("kubernetes/pki/ca.crt")}`;
    const { output } = await execute([
      ...nodes.within,
      nodes.path("programs/kubectl"),
      ...login,
      trust,
      "auth",
      "can-i",
      verb,
      "pods",
    ]);
    return output.trim();
  }

  test("has the role and the days that were asked for, until the login is revoked", async () => {
    await nodes.kubectl(["create", "clusterrole", "reader", "--verb=list", "--resource=pods"]);
    const { text, said } = await kubeconfig("Alice", "--role", "reader", "--days", "2");
    expect(parse(text).clusters[0].cluster.server).toBe("https://192.0.2.2:6443");
    expect(daysLeft({ validTo: /until (\S+)\./.exec(said)[1] })).toBe(2);
    expect([await may(text, "list"), await may(text, "delete")]).toEqual(["yes", "no"]);

    expect(await kubeconfig("alice", "--revoke")).toMatchObject({ status: 0 });
    await kubeconfig("alice", "--role", "reader");
    await eventually(async () => expect(await may(text, "list")).toContain("Unauthorized"));
  });

  test.each([
    [["bob", "--role", "veiw"], 1, 'no ClusterRole "veiw"'],
    [["bob", "--revoke"], 1, "bob has no login"],
    [["bob; reboot"], 2, "The person is"],
    [["bob", "--days", "0"], 2, "write 1 to 365"],
  ])("%j is refused", async (options, status, message) => {
    expect(await kubeconfig(...options)).toEqual({
      status,
      text: "",
      said: expect.stringContaining(message),
    });
  });
});

describe("backups", () => {
  let restoredRevision;
  const revision = async () =>
    JSON.parse(await nodes.etcdctl(1, "get", "value", "--write-out", "json")).header.revision;
  const restore = (file, answer) => commandOn(stack, "restore", [file], `${answer}\n`);

  test("every control plane has one from the start, only root reads them, and the newest two are kept", async () => {
    expect(THREE.map((name) => snapshotsOn(name).length)).toEqual([1, 1, 1]);
    const [first] = snapshotsOn("k-control-2");
    await nodes.on("k-control-2", `bash ${FOLDER}/snapshot\n/bin/sleep 1\nbash ${FOLDER}/snapshot`);
    expect(snapshotsOn("k-control-2")).toEqual(Array(2).fill(expect.not.stringMatching(first)));
    const modes = ["", ...snapshotsOn("k-control-2")].map(
      (file) => statSync(nodes.path("k-control-2", FOLDER, "snapshots", file)).mode & 0o777,
    );
    expect(modes).toEqual([0o700, 0o600, 0o600]);
  });

  test("status names a control plane whose newest one is too old", async () => {
    await nodes.on(
      "k-control-3",
      `cd ${FOLDER}/snapshots\nmv etcd-*.db etcd-$(date -ud '-13 hours' +%Y%m%dT%H%M%SZ).db`,
    );
    expect(await statusOf(stack)).toMatchObject({
      summaries: { Backups: expect.stringMatching(/^the newest snapshot is \d+ min old, on k-control-2$/) },
      problems: { Backups: ["k-control-3: the newest snapshot is 13 h old"] },
    });
  });

  test("backup fetches a new one, and overwrites no file", async () => {
    await nodes.etcdctl(1, "put", "value", "saved");
    await nodes.etcdctl(1, "put", "a tenant's", `kube-foundation cluster ${"1".repeat(16)} at 1.999.0;`);
    expect(await commandOn(stack, "backup", [snapshot])).toMatchObject({ status: 0, said: "" });
    expect(statSync(snapshot).mode & 0o777).toBe(0o600);
    expect(await commandOn(stack, "backup", [snapshot])).toMatchObject({ status: 2 });
    await nodes.etcdctl(1, "put", "value", "later");
    nodes.etcdEvents();
  });

  const resealed = (from, to) => (bytes) => {
    const body = Buffer.from(bytes.subarray(0, -32).toString("latin1").replaceAll(from, to), "latin1");
    return Buffer.concat([body, createHash("sha256").update(body).digest()]);
  };
  test.each([
    ["is cut short", (bytes) => bytes.subarray(0, -1), "k", "its checksum is wrong"],
    ["is empty", () => "", "k", "its checksum is wrong"],
    [
      "is another cluster's",
      resealed(/cluster [0-9a-f]{16}/g, `cluster ${"0".repeat(16)}`),
      "k",
      "another cluster",
    ],
    [
      "is of another minor version",
      resealed(" at 1.34.", " at 1.33."),
      "k",
      "Kubernetes 1.33.3, and the cluster runs",
    ],
    ["is not confirmed", (bytes) => bytes, "yes", "Nothing was changed"],
  ])("a file that %s is not restored", async (_, change, answer, message) => {
    const file = join(stack.folder, "other.db");
    writeFileSync(file, change(readFileSync(snapshot)));
    expect(await restore(file, answer)).toMatchObject({ status: 1, said: expect.stringContaining(message) });
    expect([await valueOn(1), nodes.etcdEvents()]).toEqual(["later", []]);
  });

  test("restore stops every member before it starts any, and each then has the snapshot's data", async () => {
    await nodes.store({ kubernetesVersion: "v1.34.1" });
    await nodes.kubectl(["delete", "configmap", "applied"]);
    const marker = nodes.path("k-control-2/var/lib/kube-foundation/upgraded-to");
    writeFileSync(marker, "1.34.3\n");
    expect(await restore(snapshot, "k")).toMatchObject({ status: 0, said: "" });
    expect(existsSync(marker)).toBe(false);
    expect(await nodes.names("configmaps")).toEqual(["applied"]);
    expect(nodes.etcdEvents().map((event) => event.split(" ")[0])).toEqual([
      ...Array(3).fill("stop"),
      ...Array(3).fill("start"),
    ]);
    expect(await Promise.all([1, 2, 3].map(valueOn))).toEqual(Array(3).fill("saved"));
    restoredRevision = await revision();
    expect(restoredRevision).toBeGreaterThan(1e9);
  });

  test("without a quorum, backup gives the newest one that is kept, and a silent machine stops a restore", async () => {
    await Promise.all(controlPlanes(1, 2).map((name) => nodes.switchOff(name)));
    await eventually(() => expect(nodes.etcdctl(3, "endpoint", "health")).rejects.toThrow());
    const older = await commandOn(stack, "backup", [join(stack.folder, "older.db")]);
    expect(older).toMatchObject({ status: 3, text: expect.stringContaining("from k-control-3") });
    expect(await restore(snapshot, "k")).toMatchObject({
      status: 1,
      said: expect.stringMatching(/^k-control-[12] does not answer/),
    });
  });

  test("when every control plane is lost, up makes a blank one and stops, and restore brings all back", async () => {
    await nodes.switchOff("k-control-3");
    // A refresh takes the machines that are gone out of the state in the same way.
    const stays = (urn) => !/RandomId::control-\d$/.test(urn);
    await stack.editState((all) =>
      all
        .filter(({ urn }) => stays(urn))
        .map(({ propertyDependencies = {}, dependencies = [], ...each }) => ({
          ...each,
          dependencies: dependencies.filter(stays),
          propertyDependencies: Object.fromEntries(
            Object.entries(propertyDependencies).map(([key, urns]) => [key, urns?.filter(stays)]),
          ),
        })),
    );
    const keys = KEYS.replace("workers-1", "workers-1:2");
    const { output } = await configure({ timeoutSeconds: 10 }, keys).attempt("up");
    expect(output).toContain(
      "If every control plane is lost, bring the cluster back with `kube-foundation restore`",
    );

    configure({}, keys);
    expect(await restore(snapshot, "k")).toMatchObject({ status: 0 });
    expect(await nodes.voters()).toEqual(THREE);
    expect(await Promise.all([1, 2, 3].map(valueOn))).toEqual(Array(3).fill("saved"));
    expect(await revision()).toBeGreaterThan(restoredRevision + 1000);
    expect((await stack.preview()).changes).toEqual([]);
  });
});
