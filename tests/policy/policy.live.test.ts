import { labSettings } from "../support/openstack-lab";
import { previewed } from "../support/policy";

const program = "tests/support/programs/careless.ts";

test("each rule fails the preview of a stack that is not ours, and says how to mend it", async () => {
  const { ok, violations, output } = await previewed({}, { program });
  expect(violations).toEqual([
    "advisory control-planes-are-odd kube-foundation-policy",
    "mandatory address-pairs-are-narrow router",
    "mandatory control-planes-are-spread master-1",
    "mandatory control-planes-are-spread master-2",
    ...[10250, 22, 22623, 2379, 6443].map((port) => `mandatory firewall-is-closed tcp-${port}`),
    "mandatory listener-has-allow-list api-6443",
    "mandatory listener-is-closed api-22623",
    "mandatory pool-has-monitor api-443",
  ]);
  expect(ok).toBe(false);
  expect(output).toContain("This rule opens SSH (22) to 0.0.0.0/0. Set remoteIpPrefix to your own range");
});

test("mended, it passes, with advice on its two control planes", async () => {
  expect(await previewed({ careful: true }, { program })).toMatchObject({
    ok: true,
    violations: ["advisory control-planes-are-odd kube-foundation-policy"],
  });
});

test("our own settings can break it too", async () => {
  const nodeGroups = { brains: { role: "control-plane", nodes: 1, flavor: "small", antiAffinity: "none" } };
  const { ok, violations } = await previewed({
    ...labSettings("Pulumi.prod.yaml"),
    allowedCidrs: "0.0.0.0/0",
    api: { ports: [{ port: 2222, targetPort: 22 }] },
    nodeGroups,
  });
  expect(violations).toEqual([
    "mandatory control-planes-are-spread brains-1",
    "mandatory firewall-is-closed bastion:tcp-22-from-0.0.0.0/0",
    "mandatory listener-is-closed api-6443",
    "mandatory members-are-closed api-2222",
  ]);
  expect(ok).toBe(false);
});
