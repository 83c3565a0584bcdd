import type * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";

const HOURS_IN_A_DAY = 24;
const days = (count: number) => count * HOURS_IN_A_DAY;

/** Small enough for fifty certificates to fit in user data. */
const KEY = { algorithm: "ECDSA", ecdsaCurve: "P256" };

/** The stack's own CA, for the routes with `tls: generate`. Its key never leaves the state. */
export class IngressAuthority {
  /** In PEM, for clients to trust. */
  readonly certificate: pulumi.Output<string>;
  private readonly key: tls.PrivateKey;

  constructor(
    private readonly name: string,
    private readonly opts: { parent: pulumi.Resource },
  ) {
    this.key = new tls.PrivateKey(`${name}-ca`, KEY, opts);
    const inputs = {
      privateKeyPem: this.key.privateKeyPem,
      subject: { commonName: "kube-foundation ingress CA" },
      isCaCertificate: true,
      allowedUses: ["cert_signing", "crl_signing"],
      validityPeriodHours: days(3650),
    };
    this.certificate = new tls.SelfSignedCert(`${name}-ca`, inputs, opts).certPem;
  }

  /** Valid for a year. An `up` in its last 90 days renews it. */
  issue(host: string) {
    const name = `${this.name}:${host}`;
    const { privateKeyPem } = new tls.PrivateKey(name, KEY, this.opts);
    // A common name holds only 64 characters, and clients don't read it.
    const wish = { privateKeyPem, dnsNames: [host], subject: { organization: "kube-foundation" } };
    const inputs = {
      certRequestPem: new tls.CertRequest(name, wish, this.opts).certRequestPem,
      caPrivateKeyPem: this.key.privateKeyPem,
      caCertPem: this.certificate,
      allowedUses: ["digital_signature", "server_auth"],
      validityPeriodHours: days(365),
      earlyRenewalHours: days(90),
    };
    return { certificate: new tls.LocallySignedCert(name, inputs, this.opts).certPem, key: privateKeyPem };
  }
}
