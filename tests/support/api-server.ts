// A real API server and its etcd in network namespaces, with kubeadm's certificates and without a kubelet.
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { curlAt } from "./curl";
import { eventually } from "./eventually";
import { kubernetesProgram, LAB_INSTALL } from "./kubernetes";
import { succeed } from "./stack";

/** Fills `folder`/kubernetes as kubeadm fills /etc/kubernetes. The certificates hold for all `addresses`. */
export async function makeCertificates(within, folder, addresses) {
  const kubernetes = join(folder, "kubernetes");
  const apiVersion = "kubeadm.k8s.io/v1beta4";
  const documents = [
    { apiVersion, kind: "InitConfiguration", localAPIEndpoint: { advertiseAddress: addresses[0] } },
    {
      apiVersion,
      kind: "ClusterConfiguration",
      kubernetesVersion: `v${LAB_INSTALL.version}`,
      encryptionAlgorithm: "ECDSA-P256",
      certificatesDir: join(kubernetes, "pki"),
      apiServer: { certSANs: addresses },
      etcd: { local: { peerCertSANs: addresses } },
    },
  ];
  const file = join(folder, "kubeadm.yaml");
  writeFileSync(file, documents.map((each) => stringify(each)).join("---\n"));
  const phase = [...within, kubernetesProgram("kubeadm"), "init", "phase"];
  await succeed([...phase, "certs", "all", "--config", file]);
  await succeed([...phase, "kubeconfig", "super-admin", "--config", file, "--kubeconfig-dir", kubernetes]);
  cpSync(join(kubernetes, "super-admin.conf"), join(kubernetes, "admin.conf"));
}

const command = (within, program, options) => [
  ...within,
  kubernetesProgram(program),
  ...Object.entries(options).map(([name, value]) => `--${name}=${value}`),
];

/** Gives the URL of an etcd without TLS. */
export function startEtcd(lan, within, folder, address) {
  const url = `http://${address}:12379`;
  const options = {
    "data-dir": join(folder, "storage"),
    "listen-client-urls": url,
    "advertise-client-urls": url,
  };
  lan.start(command(within, "etcd", options));
  return url;
}

export class ApiServer {
  constructor(lan, within, { folder, etcd, address }) {
    Object.assign(this, { lan, within, folder, etcd, address });
  }

  /** Waits until the server is ready. */
  async start() {
    const { lan, within, folder, etcd, address } = this;
    const pki = (file) => join(folder, "kubernetes/pki", file);
    this.process = lan.start(
      command(within, "kube-apiserver", {
        "etcd-servers": etcd,
        "advertise-address": address,
        "tls-cert-file": pki("apiserver.crt"),
        "tls-private-key-file": pki("apiserver.key"),
        "client-ca-file": pki("ca.crt"),
        "service-account-key-file": pki("sa.pub"),
        "service-account-signing-key-file": pki("sa.key"),
        "service-account-issuer": "https://kubernetes.default.svc",
        "authorization-mode": "RBAC",
        "disable-admission-plugins": "ServiceAccount",
      }),
    );
    const ask = () => curlAt(within, address)("https://api:6443/readyz", "-k");
    await eventually(async () => expect((await ask()).status).toBe(200));
  }
}
