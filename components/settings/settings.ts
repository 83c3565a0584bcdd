// Everything that a stack file may say.
import type { z } from "zod";
import { cidr, cidrs } from "../validation/addresses";
import { api } from "../model/api";
import { distribution } from "../model/distributions";
import { dns } from "../dns/settings";
import { choice, description, flag, label } from "../validation/fields";
import { ingress } from "../haproxy/settings/ingress";
import { install } from "../kubeadm/settings/install";
import { libvirt } from "./libvirt";
import { loginShape } from "../machines/settings";
import { network } from "../model/network";
import { diskOfGroup, image, MOST_NODES, nodeGroups } from "../model/node-group";
import { bastion, constellation, openshift, openstack } from "./openstack";
import { named, section, set } from "../validation/shapes";
import { backendNames } from "../model/backends";
import { plain } from "../validation/inputs";
import { DECIDES_FIREWALL_RULES, DECIDES_MACHINES, SETS_PROTECT } from "../model/reasons";
import { describedBy, type Differences, type Without } from "../validation/described";
import type { Settings as StackSettings } from "./checked-settings";
import type { GivenSettings } from "./stack-args";
import { cloudProvider } from "./cloud-provider";
import { stackit } from "./stackit";

export const settingsShape = {
  backend: choice(backendNames),
  clusterName: plain(
    label,
    "the stack finds the cluster's machines in the state by it, to check which may be replaced or deleted",
  ),
  distribution: plain(distribution, "it decides which listeners and firewall rules exist").default("kubeadm"),
  image: image.optional(),
  allowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).default([]),
  sshAllowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).optional(),
  rangeDescriptions: named(cidr, description).default({}),
  protect: plain(flag, SETS_PROTECT).default(false),
  discardDisks: plain(set(diskOfGroup, MOST_NODES), SETS_PROTECT).default([]),
  ...loginShape,
  network: plain(network, DECIDES_FIREWALL_RULES).prefault({}),
  nodeGroups: plain(nodeGroups, DECIDES_MACHINES).default({}),
  api: plain(api, "it decides which listeners and firewall rules exist").prefault({}),
  ingress: plain(ingress, "the routes decide which firewall rules and certificates exist").optional(),
  dns: plain(dns, "it decides which records exist").optional(),
  bastion: plain(bastion, DECIDES_MACHINES).optional(),
  install: install.optional(),
  cloudProvider: cloudProvider.optional(),
  constellation: constellation.optional(),
  openshift: plain(openshift, "it decides the form of the nodes' first-boot data").optional(),
  openstack: openstack.prefault({}),
  stackit: stackit.optional(),
  libvirt: plain(libvirt, DECIDES_MACHINES).prefault({}),
};

// `readSettings` fills `clusterName` in before the check.
export const settings = describedBy<GivenSettings, ".clusterName is optional">()(section(settingsShape));

/** The settings as the rules and the components see them. A program may have given an Output for many of them. */
export type Settings = z.output<typeof settings>;

/** A stack file holds no Outputs, but for those that stand for encrypted values. */
type OfStackFile = Differences<StackSettings, Settings>;
type Allowed = `${string} takes an Output` | `.${"image" | `${string}.flavor`} is optional`;

/** Compiles only while the published type agrees with the schema. */
export function asPublished(checked: Settings & Without<Exclude<OfStackFile, Allowed>>) {
  return checked as StackSettings;
}
