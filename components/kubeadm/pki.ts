import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import type { Pki } from "./plan";
import { asOutput } from "../runtime/arguments";
import { type Authority, issueCertificate, makeAuthority } from "../runtime/certificates";

/** The keys and certificate authorities that kubeadm would otherwise make on the first control plane. */
export class KubeadmPki {
  /** The certificate of the cluster's own CA. */
  readonly ca: pulumi.Output<string>;
  /** A secret. */
  readonly files: pulumi.Output<Pki>;
  /**
   * The resource ids of the CAs and the service accounts' key, under the words that messages use for them. A changed
   * id shows that one is being replaced, which a running cluster can't survive. Ids are used because a preview of an
   * update knows them, and no other output.
   */
  readonly ids: Record<string, pulumi.Output<string>>;
  private readonly cluster: Authority;

  constructor(
    private readonly name: string,
    private readonly opts: { parent: pulumi.Resource },
  ) {
    const cluster = this.authority("ca", "kubernetes");
    const etcd = this.authority("etcd-ca", "etcd-ca");
    const frontProxy = this.authority("front-proxy-ca", "front-proxy-ca");
    // The key is RSA, as some verifiers of service account tokens support nothing else.
    const accounts = new tls.PrivateKey(
      `${name}-service-accounts`,
      { algorithm: "RSA", rsaBits: 2048 },
      opts,
    );

    this.ca = cluster.certPem;
    this.cluster = cluster;
    this.files = pulumi.secret(
      asOutput<Record<string, pulumi.Output<string>>>({
        "ca.crt": cluster.certPem,
        "ca.key": cluster.key,
        "etcd/ca.crt": etcd.certPem,
        "etcd/ca.key": etcd.key,
        "front-proxy-ca.crt": frontProxy.certPem,
        "front-proxy-ca.key": frontProxy.key,
        "sa.pub": accounts.publicKeyPem,
        "sa.key": accounts.privateKeyPem,
      }),
    );
    this.ids = {
      "the cluster's certificate authority": cluster.id,
      "etcd's certificate authority": etcd.id,
      "the front proxy's certificate authority": frontProxy.id,
      "the service accounts' key": accounts.id,
    };
  }

  /** Issues a client certificate in the group to which kubeadm gives the role cluster-admin. */
  issueAdmin() {
    const subject = { commonName: "kube-foundation-admin", organization: "kubeadm:cluster-admins" };
    return issueCertificate(
      `${this.name}-admin`,
      { subject, authority: this.cluster, use: "client_auth" },
      this.opts,
    );
  }

  private authority(purpose: string, commonName: string) {
    const allowedUses = ["digital_signature", "cert_signing"];
    return makeAuthority(`${this.name}-${purpose}`, { commonName, allowedUses }, this.opts);
  }
}
