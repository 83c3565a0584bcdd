// The sections that only OpenStack uses.
import type { z } from "zod";
import { address } from "../validation/addresses";
import { choice, dnsName, field, flag, secret, text } from "../validation/fields";
import { input } from "../validation/inputs";
import { diskSize, flavor, generation, image, tags, volumeType } from "../model/node-group";
import type { Problem } from "../validation/problems";
import { secretSection, section } from "../validation/shapes";

export const openStackShape = {
  /** The name or id of the network that gives floating IPs. It can't change. Default: the only such network. */
  externalNetwork: input(text("a name or id from `openstack network list --external`")).optional(),
  /** Octavia's provider: `amphora` or `ovn`. It can't change. Default: `amphora`. */
  loadBalancerProvider: choice(["amphora", "ovn"]).default("amphora"),
  /** With `ovn`: allow a public address for several servers, though before OpenStack 2023.2 it also sends calls to dead ones. Replaces nothing. Default: false. */
  allowUncheckedFloatingIp: flag.default(false),
  /** Tags for the network's parts, ports, servers, balancers, listeners and floating IPs, changed in place. Default: none. */
  tags: tags.default([]),
};

export const openstack = section(openStackShape);

export function* providerProblems(settings: z.output<typeof openstack>): Iterable<Problem> {
  if (settings.allowUncheckedFloatingIp && settings.loadBalancerProvider !== "ovn") {
    const fix = "only the ovn provider leaves a floating IP unchecked; remove this";
    yield { path: ["allowUncheckedFloatingIp"], fix, restsOn: [["loadBalancerProvider"]] };
  }
}

export const bastionShape = {
  /** A flavor's name or id. A change resizes the bastion. */
  flavor,
  /** An image with cloud-init. Applies to the next bastion. Default: the stack's `image`, if its distribution has that. */
  image: image.optional(),
  /** Boot from a volume of this size. Applies to the next bastion. Default: the flavor's own disk. */
  diskGiB: diskSize.optional(),
  /** That volume's type. Applies to the next bastion. Default: the cloud's. */
  diskType: volumeType.optional(),
  /** Applies to the next bastion. Default: Nova's pick. */
  zone: text("an availability zone, from `openstack availability zone list`").optional(),
  /** A floating IP that the project already holds, and keeps. It can't change. Default: a new one. */
  floatingIp: input(address).optional(),
  /** A higher number replaces the bastion, which keeps its address and host key. Default: 1. */
  generation: generation.default(1),
};

export const bastion = section(bastionShape);

const constellationShape = {
  /** The OpenStack user that the nodes log in as. Give them one of their own. A secret. */
  username: secret("the name of the OpenStack user that the nodes log in as"),
  /** That user's password. A secret. */
  password: secret("that user's password"),
  /** That user's domain. Default: `Default`. */
  userDomainName: input(text("a Keystone domain's name")).default("Default"),
  /** Also serve the debug port, 4000, to `allowedCidrs`. Default: false. */
  debug: flag.default(false),
};

export const constellation = secretSection(constellationShape);

const certificate = field(
  "paste the certificate, from -----BEGIN CERTIFICATE----- to its END line",
  (pem) => (/^-----BEGIN CERTIFICATE-----\n[^]+\n-----END CERTIFICATE-----$/.test(pem) ? pem : undefined),
  { longest: 16_384 },
);

export const openshift = secretSection({
  /** The CA of the machine config server, as PEM. Default: none, so groups need `userData`. */
  ca: input(certificate).optional(),
  /** Where the bootstrap node fetches `bootstrap.ign`. A secret. Default: none, so it needs `userData`. */
  bootstrapUrl: secret("the URL of bootstrap.ign").optional(),
  /** The host that serves the other nodes their configuration. Default: `api-int` in the `dns` domain. */
  configServer: dnsName.optional(),
});

export type OpenShiftSettings = z.output<typeof openshift>;
