// Kubernetes' own programs, from conda-forge like those in the lab's image, and packages made of them.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { checkout, succeed } from "./stack";

/** The `install` setting that works in the libvirt lab. */
export const LAB_INSTALL = parse(readFileSync(join(checkout, "labs/kubernetes.yaml"), "utf8"));

/** The path of kubeadm, kubelet, kubectl, kube-apiserver, etcd or etcdctl, from `scripts/install-labs`. */
export const kubernetesProgram = (name, version = LAB_INSTALL.version) =>
  `/opt/kubernetes-${version}/bin/${name}`;

/** Built by `scripts/install-labs`, as conda-forge's etcd is too old to have it. */
export const ETCDUTL = "/opt/etcdutl/bin/etcdutl";

const labels = { app: "web" };
const web = {
  name: "web",
  image: "lab.invalid/pause:3.10.1",
  command: ["busybox", "sh", "-c", 'echo "it\'s $NODE" >/index.html && exec busybox httpd -f -p 8080'],
  env: [{ name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }],
};
export const WEB_POD = { containers: [web], terminationGracePeriodSeconds: 1 };

/** A pod that answers with its node's name, on the NodePort 30080. */
export const WEB_MANIFESTS = [
  {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: WEB_POD } },
  },
  {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec: { type: "NodePort", selector: labels, ports: [{ port: 8080, nodePort: 30080 }] },
  },
].map((manifest) => stringify(manifest));

/** Gives a function that runs kubectl inside a lab, with the stack's `kubeconfig` output and nothing else. */
export function kubectlFor(stack) {
  const file = join(stack.folder, "kubeconfig");
  return async (...args) => {
    if (!existsSync(file)) writeFileSync(file, (await stack.outputs()).kubeconfig);
    return (
      await succeed([...stack.within, kubernetesProgram("kubectl"), "--kubeconfig", file, ...args])
    ).trim();
  };
}

/** Lines such as "k-control-1 Ready". */
export async function nodeStates(kubectl) {
  const isReady = ({ type, status }) => type === "Ready" && status === "True";
  return JSON.parse(await kubectl("get", "nodes", "--output", "json")).items.map(
    ({ metadata, status }) => `${metadata.name} ${status.conditions.some(isReady) ? "Ready" : "NotReady"}`,
  );
}

const KUBELET_SERVICE = `[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS \\
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
`;

/** Makes a folder under `parent` with Debian's containerd, and packages named and numbered like Kubernetes' own. */
export async function makeKubernetesPackages(parent, versions = [LAB_INSTALL.version]) {
  const folder = mkdtempSync(join(parent, "packages-"));
  async function build(name, version, fill) {
    const root = mkdtempSync(join(parent, "package-"));
    const place = (path) => (mkdirSync(dirname(join(root, path)), { recursive: true }), join(root, path));
    const fields = [
      `Package: ${name}`,
      `Version: ${version}-1.1`,
      "Architecture: amd64",
      `Description: ${name}`,
    ];
    writeFileSync(place("DEBIAN/control"), [...fields, "Maintainer: <packages@example.org>", ""].join("\n"));
    fill(place);
    await succeed(["dpkg-deb", "-Znone", "--build", root, folder]);
  }

  for (const name of ["kubeadm", "kubelet", "kubectl"]) {
    for (const version of versions) {
      await build(name, version, (place) => {
        cpSync(kubernetesProgram(name, version), place(`usr/bin/${name}`));
        if (name !== "kubelet") return;
        writeFileSync(place("usr/lib/systemd/system/kubelet.service"), KUBELET_SERVICE);
        symlinkSync("/usr/lib/cni", place("opt/cni/bin"));
      });
    }
    // A later one with nothing in it, which apt would take unless it is told the version.
    await build(name, "1.34.99", () => undefined);
  }
  await succeed(["apt-get", "-o", "APT::Sandbox::User=root", "download", "containerd"], { cwd: folder });
  return folder;
}

/** User data that takes Kubernetes' programs and the runtime out of the lab's image. The container images stay. */
export const WITHOUT_PROGRAMS = `#!/bin/sh -e
systemctl disable kubelet
rm /usr/local/bin/kube* /etc/systemd/system/kubelet.service /etc/modules-load.d/kubernetes.conf /etc/sysctl.d/kubernetes.conf
sysctl net.ipv4.ip_forward=0
systemctl stop containerd
dpkg --purge containerd
`;
