import * as pulumi from "@pulumi/pulumi";
import { RandomPassword } from "@pulumi/random";
import { shortHash } from "../model/hash";
import { hashPassword } from "../model/password";
import { type IngressPlan, type IngressSite } from "./ingress-plan";
import type { IngressTraffic } from "./settings/ingress";
import { generatedHosts } from "./settings/certificate-rules";
import { readCertificates, renewalsFirst } from "./certificates";
import { oneForEachHost } from "./settings/routes";
import { asOutput } from "../runtime/arguments";
import { IngressAuthority } from "./ingress-authority";

/** A machine that runs the ingress's HAProxy. */
export interface IngressMachine {
  /** The machine's host name. */
  name: string;
  /** The machine's address in the cluster's network. Port 8404 serves `/metrics` there. */
  address: string;
}

/** What an ingress adds to the stack's outputs. */
export interface IngressOutputs {
  /** The machines that run HAProxy, for Prometheus' list of targets. */
  ingressMachines: pulumi.Output<IngressMachine[]>;
  /** For the user `admin` on the statistics page. A secret. */
  ingressStatisticsPassword: pulumi.Output<string>;
  /** In PEM. Present while a route has `tls: generate`. */
  ingressCaCertificate?: pulumi.Output<string>;
}

/**
 * The part of an ingress that is the same on every backend: its password, its certificates and its plan.
 * @internal
 */
export class IngressSetup {
  readonly outputs: IngressOutputs;
  private readonly traffic: pulumi.Output<Omit<IngressPlan, keyof IngressSite>>;

  constructor(
    name: string,
    private readonly settings: IngressTraffic,
    private readonly machines: pulumi.Input<IngressMachine[]>,
    parent: pulumi.Resource,
  ) {
    const { certificates, raw } = settings;
    const routes = oneForEachHost(settings.routes);
    const password = new RandomPassword(`${name}-statistics`, { length: 32, special: false }, { parent })
      .result;
    const hosts = generatedHosts(routes);
    const authority = hosts.length > 0 ? new IngressAuthority(name, { parent }) : undefined;
    // These become file names, which must differ from those of the user's certificates and sort after them.
    const issued = authority
      ? hosts.map((host) => [`~${shortHash(host)}`, authority.issue(host)] as const)
      : [];

    this.traffic = asOutput({
      routes,
      certificates,
      generated: Object.fromEntries(issued),
      raw,
      password,
    }).apply(({ routes, certificates, generated, raw, password }) => ({
      routes,
      certificates: { ...renewalsFirst(readCertificates(certificates)), ...readCertificates(generated) },
      raw,
      statisticsPasswordHash: hashPassword(password, shortHash(password)),
    }));
    this.outputs = {
      ingressMachines: asOutput(machines),
      ingressStatisticsPassword: pulumi.secret(password),
      ...(authority && { ingressCaCertificate: pulumi.unsecret(authority.certificate) }),
    };
  }

  /** The whole plan for the ingress at `site`. The result is a secret, as it holds private keys. */
  plan(site: pulumi.Input<Omit<IngressSite, "peers">>): pulumi.Output<IngressPlan> {
    const whole = asOutput({ site, peers: this.machines, traffic: this.traffic }).apply(
      ({ site, peers, traffic }) => ({
        ...site,
        peers,
        insideCidrs: [...site.insideCidrs, ...this.settings.metricsAllowedCidrs],
        ...traffic,
      }),
    );
    return pulumi.secret(whole);
  }
}
