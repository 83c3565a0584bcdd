// The scripts that renew the certificates that kubeadm has issued. None of them needs the API server, whose own
// certificate may have expired.
import { toYaml } from "../../model/yaml";
import { ETCD_IS_WHOLE } from "../access/etcd";
import type { SshHost } from "../../model/ssh";
import { FOLDER, put } from "../scripts/script";
import { startControlPlane, stopControlPlane } from "../scripts/static-pods";
import { API_VERSIONS, settingIn } from "../settings/kubeadm-file";

/** What `install.kubeadm` says about certificates. */
export interface CertificatePolicy {
  /** A duration as Go writes it, such as `8760h`. */
  validity: string;
  algorithm?: string;
}

export function certificatePolicy(kubeadm?: string): CertificatePolicy {
  const setting = (key: string) => settingIn(kubeadm, "ClusterConfiguration", key) as string | undefined;
  return {
    validity: `${setting("certificateValidityPeriod") ?? "8760h"}`,
    algorithm: setting("encryptionAlgorithm"),
  };
}

const DAY = 86_400;
const SECONDS_IN: Record<string, number> = { h: 3600, m: 60, s: 1 };

/**
 * How many seconds before a certificate's end each kind of renewal begins. `up` comes before the timer, so that a
 * restart happens under somebody's eyes wherever that is possible. Shorter lives than a year get shorter times.
 */
export function renewalTimes({ validity }: CertificatePolicy) {
  const parts = [...validity.matchAll(/([\d.]+)([hms])/g)];
  const life = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS_IN[unit] ?? 0), 0);
  const days = (count: number) => Math.floor(count * DAY * Math.min(life / (365 * DAY), 1));
  return { byUp: days(90), byTimer: days(60), regardlessOfEtcd: days(7) };
}

const CONFIGURATION = "/run/kube-foundation/certificates.yaml";
const STOPPED = `${FOLDER}/manifests-during-renewal`;
/** This file exists from just before the certificates are renewed until the programs have been restarted. */
const UNFINISHED = `${FOLDER}/renewal-unfinished`;

/** Without a file, kubeadm would ask the API server for its configuration. Without a version, it would ask the internet. */
function configure({ address }: SshHost, { validity, algorithm }: CertificatePolicy): string {
  const document = (kind: "InitConfiguration" | "ClusterConfiguration", content: object) =>
    toYaml({ apiVersion: API_VERSIONS[kind], kind, ...content });
  const documents = [
    document("InitConfiguration", { localAPIEndpoint: { advertiseAddress: address } }),
    document("ClusterConfiguration", { certificateValidityPeriod: validity, encryptionAlgorithm: algorithm }),
  ];
  return `${put(`${CONFIGURATION}.$$`, documents.join("---\n"))}
echo "kubernetesVersion: $(kubeadm version -o short)" >>${CONFIGURATION}.$$
mv ${CONFIGURATION}.$$ ${CONFIGURATION}`;
}

/** Sets `left`. kubeadm prints a large number with an exponent, which bash does not read. */
const SECONDS_LEFT = String.raw`least=$(kubeadm certs check-expiration --config ${CONFIGURATION} \
  -o jsonpath='{range .certificates[*]}{.missing} {.residualTime}{"\n"}{end}' | grep -oP '^false \K.+' | sort -g | sed -n 1p)
printf -v left %.0f "$least"`;

/** Prints the seconds that the first of a control plane's certificates has left, and then `unfinished` if a renewal is. */
export const inspectCertificates = (host: SshHost, policy: CertificatePolicy) => `${configure(host, policy)}
${SECONDS_LEFT}
echo "$left" "$([[ ! -e ${UNFINISHED} ]] || echo unfinished)"`;

/** What `renewCertificates` prints when etcd can't spare the control plane's restart. */
export const POSTPONED = "postponed";

/**
 * Renews a control plane's certificates if one ends within `seconds`, and restarts the programs that hold them. It
 * finishes a renewal that was interrupted, and does not wait for the programs to serve again.
 */
export function renewCertificates(host: SshHost, policy: CertificatePolicy, seconds: number): string {
  return `${configure(host, policy)}
if [[ ! -e ${UNFINISHED} ]]; then
${SECONDS_LEFT}
  ((left < ${seconds})) || exit 0
  ((left < ${renewalTimes(policy).regardlessOfEtcd})) || (${ETCD_IS_WHOLE}) || { echo ${POSTPONED}; exit 0; }
fi
touch ${UNFINISHED}
kubeadm certs renew all --config ${CONFIGURATION} >/dev/null
start_pods() { ${startControlPlane(STOPPED)}; sync; }
trap start_pods EXIT
${stopControlPlane(host.address, STOPPED)}
start_pods
rm ${UNFINISHED}`;
}

const KUBELET_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem";

/** Prints the certificate with which the kubelet calls the API server, and not the key that is in the same file. */
export const SHOW_KUBELET_CERTIFICATE = `[[ ! -e ${KUBELET_CERTIFICATE} ]] ||
  sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' ${KUBELET_CERTIFICATE}`;

/** For a control plane. Prints a kubeconfig with a new certificate for the kubelet of the node `name`. */
export const issueKubeletLogin = (
  issuer: SshHost,
  policy: CertificatePolicy,
  name: string,
) => `${configure(issuer, policy)}
kubeadm kubeconfig user --config ${CONFIGURATION} --org system:nodes --client-name system:node:${name}`;

/** The kubelet goes on to rotate this certificate like one that it had asked for itself. */
export function installKubeletCertificate(pem: string): string {
  const file = KUBELET_CERTIFICATE.replace("current", "reissued");
  return `${put(file, pem, { secret: true })}
ln -sf ${file} ${KUBELET_CERTIFICATE}
systemctl restart kubelet`;
}
