// Stacks of any size, for the benchmarks.

/** As the manual tells users to run Pulumi. */
export const ADVISED = { PULUMI_PARALLEL: "32" };

/** The checkout's tsconfig.json spares index.ts a check of its types, but does not apply to a program in another folder. */
export const FOR_BARE_PROGRAM = { ...ADVISED, PULUMI_NODEJS_TRANSPILE_ONLY: "true" };

/** The servers, balancer ports and records of labs/baseline. */
export const likeBaseline = (workers) => ({
  backend: "openstack",
  distribution: "openshift",
  image: "blank",
  protect: true,
  allowedCidrs: ["198.51.100.0/24"],
  openstack: { externalNetwork: "public" },
  nodeGroups: {
    control: { role: "control-plane", nodes: 3, flavor: "small" },
    workers: { role: "worker", nodes: workers, flavor: "small" },
  },
  dns: { zone: "timed.example.test", nodeRecords: false },
});

/** Three control planes, and workers behind a port of the balancer for the rest of `nodes`. */
export const ofSize = (nodes, { flavor = "small", ...settings }) => ({
  allowedCidrs: ["198.51.100.0/24"],
  nodeGroups: {
    control: { role: "control-plane", nodes: 3, flavor },
    workers: { role: "worker", nodes: nodes - 3, flavor, antiAffinity: "none" },
  },
  api: { ports: [{ port: 443, group: "workers" }] },
  ...settings,
});
