// The sections that only OpenStack uses.
import type { z } from "zod";
import { address } from "../validation/addresses";
import { choice, dnsName, field, flag, secret, text } from "../validation/fields";
import { input, plain } from "../validation/inputs";
import { diskSize, flavor, generation, image, tags, volumeType } from "../model/node-group";
import type { Problem } from "../validation/problems";
import { secretSection, section } from "../validation/shapes";

export const openStackShape = {
  externalNetwork: input(text("a name or id from `openstack network list --external`")).optional(),
  loadBalancerProvider: plain(
    choice(["amphora", "ovn"]),
    "it decides which monitors and firewall rules exist",
  ).default("amphora"),
  allowUncheckedFloatingIp: plain(
    flag,
    "the component records it in the state, where the summary of a preview reads it",
  ).default(false),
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
  flavor,
  image: image.optional(),
  diskGiB: diskSize.optional(),
  diskType: volumeType.optional(),
  zone: input(text("an availability zone, from `openstack availability zone list`")).optional(),
  floatingIp: input(address).optional(),
  generation: generation.default(1),
};

export const bastion = section(bastionShape);

const constellationShape = {
  username: secret("the name of the OpenStack user that the nodes log in as"),
  password: secret("that user's password"),
  userDomainName: input(text("a Keystone domain's name")).default("Default"),
  debug: plain(flag, "it decides whether the balancer has a listener for the debug port").default(false),
};

export const constellation = secretSection(constellationShape);

const certificate = field(
  "paste the certificate, from -----BEGIN CERTIFICATE----- to its END line",
  (pem) => (/^-----BEGIN CERTIFICATE-----\n[^]+\n-----END CERTIFICATE-----$/.test(pem) ? pem : undefined),
  { longest: 16_384 },
);

export const openshift = secretSection({
  ca: input(certificate).optional(),
  bootstrapUrl: secret("the URL of bootstrap.ign").optional(),
  configServer: input(dnsName).optional(),
});

export type OpenShiftSettings = z.output<typeof openshift>;
