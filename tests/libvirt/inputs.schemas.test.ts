import { ofPlugin, registerOnProvider } from "../support/provider-driver";
import { inputChecker } from "../support/provider-schema";

const problemsOf = inputChecker("libvirt", "0.5.4");

test.each([
  ["the defaults", {}],
  [
    "every option",
    {
      network: { nameservers: ["192.0.2.53"] },
      libvirt: { emulate: true, vnc: true, autostart: false, balancers: 2, cpuMode: "host-model" },
    },
  ],
])("the provider driver's inputs fit @pulumi/libvirt 0.5.4 with %s", async (_, args) => {
  const stack = await registerOnProvider(args);
  const resources = [...ofPlugin(stack), stack.one("libvirt")];
  expect(new Set(resources.map(({ kind }) => kind)).size).toBe(6);
  expect(resources.flatMap(problemsOf)).toEqual([]);
});

test("the check finds what does not fit", () => {
  const inputs = { vcpu: "2", disk: [], consoles: [{ type: "pty" }] };
  expect(problemsOf({ type: "libvirt:index/domain:Domain", name: "d", inputs })).toEqual([
    "d.vcpu is no integer",
    "d.disk is unknown",
    "d.consoles[0].targetPort is missing",
  ]);
});
