import { ProviderResource } from "@pulumi/pulumi";
import { ofPlugin, registerOnProvider } from "../support/provider-driver";

test("registers the types of @pulumi/libvirt, under names that are public", async () => {
  const resources = ofPlugin(await registerOnProvider({ image: "/images/debian.qcow2" }));
  expect(resources.map(({ urn }) => urn.replace(/.*LibvirtCluster\$/, "")).sort()).toMatchSnapshot();
  for (const { opts } of resources)
    expect(opts).toMatchObject({ version: "0.5.4", deleteBeforeReplace: true });
});

test("only a generation replaces a boot disk or a seed, and nothing a data disk", async () => {
  const stack = await registerOnProvider();
  const [boot, data] = ["boot", "data-etcd"].map((disk) => stack.one("Volume", `cluster-control-1-${disk}`));
  const seed = stack.one("CloudInitDisk", "cluster-control-1-seed");

  for (const { inputs, opts } of [boot, data, seed]) {
    expect(
      Object.keys(inputs)
        .filter((key) => !opts.ignoreChanges.includes(key))
        .sort(),
    ).toEqual(["name", "pool"]);
  }
  expect([boot, data, seed].map(({ opts }) => opts.replacementTrigger)).toEqual(["1.1", undefined, "1.1"]);
  expect(boot.inputs.size).toBe(42_949_672_960);
  expect(seed.secrets).toEqual(["userData"]);
});

test("a domain has its boot disk first, the host's CPU and no display", async () => {
  const { inputs } = (await registerOnProvider()).one("Domain", "cluster-control-1");
  expect(inputs).toMatchObject({ type: "kvm", cpu: { mode: "host-passthrough" } });
  expect(inputs.graphics).toBeUndefined();
  expect(inputs.disks.map(({ volumeId }) => volumeId)).toEqual(
    ["boot", "data-etcd", "data-logs"].map((disk) => `cluster-control-1-${disk}-id`),
  );
});

test("an existing pool is used, and not made", async () => {
  const stack = await registerOnProvider({ libvirt: { pool: "theirs" } });
  expect(stack.all("Pool")).toEqual([]);
  expect(new Set(stack.all("Volume").map(({ inputs }) => inputs.pool))).toEqual(new Set(["theirs"]));
});

describe("the connection", () => {
  const providersOf = (stack) => [...new Set(ofPlugin(stack).map(({ provider }) => provider))];

  test("is made from libvirt.uri", async () => {
    const stack = await registerOnProvider({ libvirt: { uri: "qemu+ssh://host.test/system" } });
    const { inputs, urn } = stack.one("libvirt");
    expect(inputs).toEqual({ uri: "qemu+ssh://host.test/system" });
    expect(providersOf(stack)).toEqual([expect.stringContaining(urn)]);
  });

  test("is the caller's provider, if there is one", async () => {
    const options = () => ({ providers: [new ProviderResource("libvirt", "theirs")] });
    const stack = await registerOnProvider({}, { options });
    expect(stack.one("libvirt").name).toBe("theirs");
    expect(providersOf(stack)).toEqual([expect.stringContaining("::theirs::")]);
  });
});
