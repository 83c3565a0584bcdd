// The components that a component is given must belong to the same cluster, and take the same keys.
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import type { ClusterLogin } from "../../machines/cluster-login";
import type { Path, Problem } from "../../validation/problems";
import type { ClusterNetwork } from "../cluster-network";

interface OnNetwork {
  network: ClusterNetwork;
}

interface References extends OnNetwork {
  login?: ClusterLogin;
  groups?: OnNetwork[];
  api?: OnNetwork;
  ingress?: OnNetwork;
  cloudProvider?: OnNetwork;
  bastion?: OnNetwork & { login: ClusterLogin };
  kubernetes?: KubeadmCluster;
}

export function* referenceProblems(args: References): Iterable<Problem> {
  const { network, login, groups = [], bastion, kubernetes } = args;
  const given: [Path, OnNetwork | undefined][] = [
    ...groups.map((group, index): [Path, OnNetwork] => [["groups", index], group]),
    ...(["api", "ingress", "bastion", "cloudProvider"] as const).map((key): [Path, OnNetwork | undefined] => [
      [key],
      args[key],
    ]),
  ];
  for (const [path] of given.filter(([, other]) => other && other.network !== network)) {
    yield { path, shownAs: "on another ClusterNetwork", fix: "pass a component that was given this network" };
  }

  for (const [key, other] of Object.entries({ bastion, kubernetes })) {
    if (!other || other.login === login) continue;
    const fix = "the stack logs in to all machines with one key; give both components the same login";
    yield { path: [key], shownAs: "made with another ClusterLogin", fix };
  }

  const installer = network.context.declared.kubernetes;
  if (kubernetes && installer && kubernetes !== installer) {
    const fix = "the cluster's other nodes have another KubeadmCluster; pass that one";
    yield { path: ["kubernetes"], shownAs: "given", fix };
  }
}

/** For a component whose machines would have the names of another's. */
export function takenName(path: Path, what: string): Problem {
  const fix = `this network has ${what} already, whose machines would have the same names; remove or rename one`;
  return { path, shownAs: "taken", fix };
}
