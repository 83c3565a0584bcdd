// Everything that a stack file may say.
import type { z } from "zod";
import { cidrs } from "../validation/addresses";
import { api } from "../model/api";
import { distribution } from "../model/distributions";
import { dns } from "../dns/settings";
import { choice, flag, label } from "../validation/fields";
import { ingress } from "../haproxy/settings/ingress";
import { install } from "../kubeadm/settings/install";
import { libvirt } from "./libvirt";
import { loginShape } from "../machines/settings";
import { network } from "../model/network";
import { diskOfGroup, image, MOST_NODES, nodeGroups } from "../model/node-group";
import { bastion, constellation, openshift, openstack } from "./openstack";
import { section, set } from "../validation/shapes";
import { backendNames } from "../model/backends";

export const settingsShape = {
  /** Where the cluster is built. It can't change. */
  backend: choice(backendNames),
  /** The prefix of every name, as in `<clusterName>-<group>-<number>`. It can't change. Default: the stack's name. */
  clusterName: label,
  /** Picks the balancer's ports, its health check and the boot format. It can't change. Default: `kubeadm`. */
  distribution: distribution.default("kubeadm"),
  /**
   * A Glance name or id on OpenStack, where it is required; a URL or path on libvirt, where the default is
   * Debian 12's cloud image. Applies to machines made afterwards.
   */
  image: image.optional(),
  /** Who may reach the API and SSH from outside: at most 200 ranges. Changed in place. Default: nobody. */
  allowedCidrs: cidrs.default([]),
  /** Guards the control plane, the data disks and the public address against deletion. Default: false. */
  protect: flag.default(false),
  /**
   * The data disks that an `up` may delete, as `<group>.<disk>` or `<group>-<number>.<disk>`. `protect` leaves them
   * out, and `destroy` needs no entry. The disk `boot` lets control planes be wiped even if that costs etcd's data.
   * An entry deletes nothing by itself. Default: none.
   */
  discardDisks: set(diskOfGroup, MOST_NODES).default([]),
  ...loginShape,
  /** The nodes' network, and what it admits. */
  network: network.prefault({}),
  /** The nodes: at most 2,000, in 100 groups. A group that is renamed needs `renamedFrom`, or its nodes are deleted. */
  nodeGroups: nodeGroups.default({}),
  /** The balancer in front of the Kubernetes API. No change replaces a machine. */
  api: api.prefault({}),
  /** An HAProxy tier for HTTP and TLS. Default: none. */
  ingress: ingress.optional(),
  /** Names for the API, the ingress and the nodes. No change replaces a machine. Default: none. */
  dns: dns.optional(),
  /** OpenStack: a machine that SSH jumps through. Default: none. */
  bastion: bastion.optional(),
  /** Has the stack install Kubernetes, with kubeadm. Removing it leaves the nodes as they are. Default: none. */
  install: install.optional(),
  /** For that distribution, and required there. The login applies to nodes made afterwards. */
  constellation: constellation.optional(),
  /** For that distribution: what goes into the Ignition files of nodes made afterwards. Default: none. */
  openshift: openshift.optional(),
  /** What only OpenStack needs. The login is the provider's: `openstack:cloud`, or the `OS_*` variables. */
  openstack: openstack.prefault({}),
  /** What only libvirt needs. No change replaces a machine, but for the balancers' generations. */
  libvirt: libvirt.prefault({}),
};

export const settings = section(settingsShape);
/** What a stack file says under `config`. */
export type GivenSettings = Omit<z.input<typeof settings>, "clusterName"> &
  Partial<Pick<z.input<typeof settings>, "clusterName">>;
/** The same, checked and with every default. */
export type Settings = z.output<typeof settings>;
