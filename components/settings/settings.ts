// Everything that a stack file may say.
import type { z } from "zod";
import { cidrs } from "../validation/addresses";
import { api } from "../model/api";
import { apiProblems } from "../model/api-rules";
import { distribution } from "../model/distributions";
import { dns, dnsProblems } from "../dns/settings";
import { choice, flag, label, LONGEST_LABEL } from "../validation/fields";
import { groupProblems, prefixOf, renameProblems } from "../model/group-rules";
import { ingress } from "../haproxy/settings/ingress";
import { ingressProblems } from "../haproxy/settings/rules";
import { install } from "../kubeadm/settings/install";
import { installProblems } from "../kubeadm/settings/rules";
import { libvirt } from "./libvirt";
import { libvirtProblems } from "../libvirt/rules/stack-rules";
import { loginShape } from "../machines/settings";
import { network, networkProblems } from "../model/network";
import { diskOfGroup, image, MOST_NODES, nodeGroups } from "../model/node-group";
import { bastion, constellation, openshift, openstack, providerProblems } from "./openstack";
import { openStackProblems } from "../openstack/rules/stack-rules";
import { type Problem, under } from "../validation/problems";
import { section, set } from "../validation/shapes";

export const settingsShape = {
  /** Where the cluster is built. It can't change. */
  backend: choice(["openstack", "libvirt"]),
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

export function* settingsProblems(settings: Settings): Iterable<Problem> {
  yield* sizeProblems(settings);
  for (const [name, group] of Object.entries(settings.nodeGroups)) {
    yield* under(["nodeGroups", name], groupProblems(settings, name, group));
  }
  yield* under(["nodeGroups"], renameProblems(settings.nodeGroups));
  yield* under(["network"], networkProblems(settings.network, settings.backend));
  yield* under(["api"], apiProblems(settings));
  yield* under(["openstack"], providerProblems(settings.openstack));
  if (settings.ingress) yield* under(["ingress"], ingressProblems(settings.ingress, settings));
  if (settings.install) yield* under(["install"], installProblems(settings.install, settings));
  if (settings.dns) yield* under(["dns"], dnsProblems(settings.dns));
  if (settings.backend === "libvirt" && settings.dns && !settings.dns.rfc2136) {
    const fix = "libvirt has no Designate; name a server of your own, or remove dns";
    yield { path: ["dns", "rfc2136"], fix };
  }
  for (const own of ["constellation", "openshift"] as const) {
    if (settings[own] && settings.distribution !== own) {
      const fix = `distribution is ${settings.distribution}; set it to ${own}, or remove this`;
      yield { path: [own], shownAs: "given", fix, restsOn: [["distribution"]] };
    }
  }
  if (settings.backend === "openstack") yield* openStackProblems(settings);
  else yield* libvirtProblems(settings);
}

function* sizeProblems(settings: Settings): Iterable<Problem> {
  const groups = Object.values(settings.nodeGroups);
  const total = groups.reduce((sum, group) => sum + group.nodes.length, 0);
  if (total > MOST_NODES) {
    yield {
      path: ["nodeGroups"],
      shownAs: `${total} nodes`,
      fix: `at most ${MOST_NODES} fit in one cluster`,
    };
  }
  const servesApi = groups.some(
    ({ role, nodes }) => ["control-plane", "bootstrap"].includes(role) && nodes.length,
  );
  if (!servesApi && !(settings.backend === "openstack" && settings.api.members)) {
    const fix = "add a group such as `control: { role: control-plane, nodes: 3 }`";
    yield { path: ["nodeGroups"], shownAs: "without a control plane", fix, restsOn: [["api", "members"]] };
  }
  if (settings.bastion && `${prefixOf(settings)}-bastion`.length > LONGEST_LABEL) {
    yield {
      path: ["clusterName"],
      fix: `the bastion's host name would pass ${LONGEST_LABEL} characters; shorten it`,
    };
  }
}
