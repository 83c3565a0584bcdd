import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import type { Pki } from "../plan/install";
import { settle } from "./arguments";

const HOURS_IN_A_DAY = 24;
const days = (count: number) => count * HOURS_IN_A_DAY;

const KEY = { algorithm: "ECDSA", ecdsaCurve: "P256" };

/** The keys and certificate authorities that kubeadm would otherwise make on the first control plane. */
export class KubeadmPki {
  /** The certificate of the cluster's own CA. */
  readonly ca: pulumi.Output<string>;
  /** A secret. */
  readonly files: pulumi.Output<Pki>;
  /** Of what must never be replaced, by what each is. Unlike any output, an id stays known during an update. */
  readonly ids: Record<string, pulumi.Output<string>>;
  private readonly caKey: pulumi.Output<string>;

  constructor(
    private readonly name: string,
    private readonly opts: { parent: pulumi.Resource },
  ) {
    const cluster = this.authority("ca", "kubernetes");
    const etcd = this.authority("etcd-ca", "etcd-ca");
    const frontProxy = this.authority("front-proxy-ca", "front-proxy-ca");
    // RSA, as that is all that some readers of service accounts' tokens know.
    const accounts = new tls.PrivateKey(
      `${name}-service-accounts`,
      { algorithm: "RSA", rsaBits: 2048 },
      opts,
    );

    this.ca = cluster.certPem;
    this.caKey = cluster.key;
    this.files = pulumi.secret(
      settle<Record<string, pulumi.Output<string>>>({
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

  /** In the group that kubeadm makes cluster-admin. Valid for a year. An `up` in its last 90 days renews it. */
  issueAdmin() {
    const name = `${this.name}-admin`;
    const { privateKeyPem } = new tls.PrivateKey(name, KEY, this.opts);
    const subject = { commonName: "kube-foundation-admin", organization: "kubeadm:cluster-admins" };
    const inputs = {
      certRequestPem: new tls.CertRequest(name, { privateKeyPem, subject }, this.opts).certRequestPem,
      caPrivateKeyPem: this.caKey,
      caCertPem: this.ca,
      allowedUses: ["digital_signature", "client_auth"],
      validityPeriodHours: days(365),
      earlyRenewalHours: days(90),
    };
    return { certificate: new tls.LocallySignedCert(name, inputs, this.opts).certPem, key: privateKeyPem };
  }

  private authority(purpose: string, commonName: string) {
    const name = `${this.name}-${purpose}`;
    const { privateKeyPem } = new tls.PrivateKey(name, KEY, this.opts);
    const inputs = {
      privateKeyPem,
      subject: { commonName },
      isCaCertificate: true,
      allowedUses: ["digital_signature", "cert_signing"],
      validityPeriodHours: days(3650),
    };
    const { id, certPem } = new tls.SelfSignedCert(name, inputs, this.opts);
    return { id, certPem, key: privateKeyPem };
  }
}
