// The certificate authorities that a stack makes, and what they issue.
import type * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";

const HOURS_IN_A_DAY = 24;
const days = (count: number) => count * HOURS_IN_A_DAY;

/** ECDSA keys are small enough for fifty certificates to fit in user data. */
const KEY = { algorithm: "ECDSA", ecdsaCurve: "P256" };

export interface Authority {
  id: pulumi.Output<string>;
  certPem: pulumi.Output<string>;
  key: pulumi.Output<string>;
}

/** Makes a certificate authority that is valid for ten years. */
export function makeAuthority(
  name: string,
  { commonName, allowedUses }: { commonName: string; allowedUses: string[] },
  opts: pulumi.CustomResourceOptions,
): Authority {
  const { privateKeyPem } = new tls.PrivateKey(name, KEY, opts);
  const inputs = {
    privateKeyPem,
    subject: { commonName },
    isCaCertificate: true,
    allowedUses,
    validityPeriodHours: days(3650),
  };
  const { id, certPem } = new tls.SelfSignedCert(name, inputs, opts);
  return { id, certPem, key: privateKeyPem };
}

/** Issues a certificate that is valid for a year. An `up` in its last 90 days renews it. */
export function issueCertificate(
  name: string,
  {
    authority,
    use,
    ...request
  }: Pick<tls.CertRequestArgs, "subject" | "dnsNames"> & {
    authority: Authority;
    use: "server_auth" | "client_auth";
  },
  opts: pulumi.CustomResourceOptions,
) {
  const { privateKeyPem } = new tls.PrivateKey(name, KEY, opts);
  const inputs = {
    certRequestPem: new tls.CertRequest(name, { privateKeyPem, ...request }, opts).certRequestPem,
    caPrivateKeyPem: authority.key,
    caCertPem: authority.certPem,
    allowedUses: ["digital_signature", use],
    validityPeriodHours: days(365),
    earlyRenewalHours: days(90),
  };
  return { certificate: new tls.LocallySignedCert(name, inputs, opts).certPem, key: privateKeyPem };
}
