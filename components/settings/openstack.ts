// The sections that only OpenStack uses.
import type { z } from "zod";
import { address } from "../validation/addresses";
import { dnsName, field, flag, secret, text } from "../validation/fields";
import { input, plain } from "../validation/inputs";
import { diskSize, volumeType } from "../model/data-disks";
import { flavor, generation, image, tags } from "../model/node-group";
import { authorities } from "../model/pem";
import type { Problem } from "../validation/problems";
import { secretSection, section } from "../validation/shapes";

const provider = field(
  "write a name from `openstack loadbalancer provider list`, such as amphora or ovn",
  (name) => {
    if (/^(amphora|ovn)$/i.test(name)) return name.toLowerCase();
    return /^\w[\w.-]{0,63}$/.test(name) ? name : undefined;
  },
);

export const openStackShape = {
  externalNetwork: input(text("a name or id from `openstack network list --external`")).optional(),
  loadBalancerProvider: plain(provider, "it decides which monitors and firewall rules exist").default(
    "amphora",
  ),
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

export const openshift = secretSection({
  ca: input(authorities).optional(),
  bootstrapUrl: secret("the URL of bootstrap.ign").optional(),
  configServer: input(dnsName).optional(),
});

export type OpenShiftSettings = z.output<typeof openshift>;
