// A program's components are held to the rules of a stack file.
import { DeclaredCluster } from "../../components/openstack/rules/declared-cluster";
import { settings } from "../../components/settings/settings";

const group = (role, more) => ({ role, nodes: 1, flavor: "small", image: "debian", ...more });

/** Declares each section of `given` by itself, as the components do. */
function check(given) {
  const { network, openstack, nodeGroups, install, bastion, ...top } = settings.parse({
    backend: "openstack",
    clusterName: "c",
    ...given,
  });
  const { clusterName, distribution, allowedCidrs, discardDisks } = top;
  const declared = new DeclaredCluster({
    ...network,
    ...openstack,
    clusterName,
    distribution,
    allowedCidrs,
    discardDisks,
  });
  for (const [name, each] of Object.entries(nodeGroups)) declared.add({ nodeGroups: { [name]: each } });
  declared.add({ install, bastion });
  return () => declared.check();
}

const installed = (install, network) => ({
  nodeGroups: { control: group("control-plane") },
  network: { directSsh: true, ...network },
  install: { version: "1.34.3", ...install },
});
const firstAddress = "10.20.0.10";

test.each([
  [
    "a range of Services that holds the nodes",
    installed({ serviceCidr: "10.20.0.0/16" }, { podCidr: "10.244.0.0/16" }),
    /install.serviceCidr .* overlaps network.cidr/,
  ],
  ["the bridge without the pods' range", installed(), /network.podCidr is missing/],
  [
    "two groups at one address",
    { nodeGroups: { a: group("worker", { firstAddress }), b: group("worker", { firstAddress }) } },
    /belongs to the group a too/,
  ],
  [
    "a group that takes the machines of another",
    { nodeGroups: { a: group("worker"), b: group("worker", { renamedFrom: "a" }) } },
    /the group a have those host names too/,
  ],
])("%s is refused", (_, given, message) => expect(check(given)).toThrow(message));

test("workers may be declared before any control plane", () => {
  expect(check({ nodeGroups: { workers: group("worker") } })).not.toThrow();
});
