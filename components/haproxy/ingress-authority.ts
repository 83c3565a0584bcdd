import type * as pulumi from "@pulumi/pulumi";
import { type Authority, issueCertificate, makeAuthority } from "../runtime/certificates";

/** The stack's own CA, for the routes with `tls: generate`. Its key never leaves the state. */
export class IngressAuthority {
  /** In PEM, for clients to trust. */
  readonly certificate: pulumi.Output<string>;
  private readonly authority: Authority;

  constructor(
    private readonly name: string,
    private readonly opts: { parent: pulumi.Resource },
  ) {
    const request = {
      commonName: "kube-foundation ingress CA",
      allowedUses: ["cert_signing", "crl_signing"],
    };
    this.authority = makeAuthority(`${name}-ca`, request, opts);
    this.certificate = this.authority.certPem;
  }

  issue(host: string) {
    // The host goes in the alternative names only. A common name is limited to 64 characters, and clients ignore it.
    const request = { dnsNames: [host], subject: { organization: "kube-foundation" } };
    return issueCertificate(
      `${this.name}:${host}`,
      { ...request, authority: this.authority, use: "server_auth" },
      this.opts,
    );
  }
}
