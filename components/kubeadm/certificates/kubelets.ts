// A kubelet renews its own certificate, but only while that certificate and the API server's are still valid.
import pLimit from "p-limit";
import { parse } from "yaml";
import { certificatesIn } from "../../model/pem";
import type { SshHost } from "../../model/ssh";
import { type ClusterAccess, ClusterApi } from "../access/cluster-api";
import { failure, runAsRoot } from "../access/shell";
import { LOGINS_AT_ONCE } from "../../runtime/ssh";
import { requireMember } from "../scripts/script";
import {
  type CertificatePolicy,
  installKubeletCertificate,
  issueKubeletLogin,
  SHOW_KUBELET_CERTIFICATE,
} from "./scripts";

export type CertificateAccess = ClusterAccess & { certificatePolicy: CertificatePolicy };

async function reissue(access: CertificateAccess, host: SshHost): Promise<void> {
  const { clusterId, privateKey, timeoutSeconds, certificatePolicy } = access;
  const onNode = (script: string) =>
    runAsRoot({ host, privateKey }, [requireMember(clusterId), script], timeoutSeconds);
  const shown = await onNode(SHOW_KUBELET_CERTIFICATE);
  const [certificate] = shown.ok ? certificatesIn(shown.printed) : [];
  if (!certificate || new Date(certificate.validTo) > new Date()) return;

  console.log(`${host.name}: its kubelet's certificate has expired, so it gets a new one`);
  const subject = `${host.name} can't get a new certificate`;
  const kubeconfig = await new ClusterApi(access, subject).run("issue one", (issuer) =>
    issueKubeletLogin(issuer, certificatePolicy, host.name),
  );
  const [{ user }] = (parse(kubeconfig) as { users: [{ user: Record<string, string> }] }).users;
  const pem = [user["client-certificate-data"], user["client-key-data"]]
    .map((data = "") => atob(data))
    .join("");
  const installed = await onNode(installKubeletCertificate(pem));
  if (!installed.ok) throw failure(subject, installed.reason);
}

/** Gives a new certificate to each of these nodes whose own has expired. A node that does not answer is left out. */
export async function reissueExpiredKubelets(access: CertificateAccess, hosts: SshHost[]): Promise<void> {
  const limit = pLimit(LOGINS_AT_ONCE);
  await Promise.all(hosts.map((host) => limit(reissue, access, host)));
}
