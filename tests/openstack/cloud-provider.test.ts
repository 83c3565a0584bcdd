import { parse, parseAllDocuments } from "yaml";
import { renderCloudConfig } from "../../components/model/cloud-config";
import { catalogueWith, CREDENTIAL_SECRET, mockStack, OFFICE } from "../support/mock-cloud";
import { problems, read } from "../support/settings";

const withOctavia = (settings) => mockStack(settings, { calls: catalogueWith("load-balancer") });
const nodePortSenders = (stack) =>
  stack.admitted("network.nodes").filter((rule) => /30000-32767 from \d/.test(rule));

describe("a stack that makes its credential", () => {
  let stack, outputs;
  beforeAll(async () => {
    const install = { version: "1.34.3" };
    const others = { install, bastion: { flavor: "small" }, network: { podCidr: "10.244.0.0/16" } };
    stack = await withOctavia({ cloudProvider: true, ...others });
    outputs = await stack.result();
  });

  test("names no scope beside it, and keeps amphorae out of the nodes' subnet", () => {
    expect(outputs.cloudConfig).toMatchSnapshot();
  });

  test("opens the NodePorts to the balancers' subnet alone", () => {
    expect(nodePortSenders(stack)).toEqual(
      ["tcp", "udp"].map((each) => `${each} 30000-32767 from 10.21.0.0/26`),
    );
  });

  test("gives each kubelet its server's id", () => {
    expect(stack.one("KubeadmJoin", "kubernetes-workers-1").inputs.providerId).toBe(
      "openstack:///workers-1-id",
    );
    expect(stack.one("KubeadmInit").inputs.providerId).toBe("openstack:///control-1-id");
  });

  test("delivers the Secret without waiting for the workers, whose rollout waits for the controller", () => {
    expect(
      stack.awaitedBy(stack.one("KubeadmCloudConfig")).filter((each) => /Join.*workers/.test(each)),
    ).toEqual([]);
  });

  test("keeps the secret out of every input that is not encrypted", () => {
    const holders = stack.resources.flatMap(({ kind, inputs, secrets }) =>
      Object.keys(inputs)
        .filter((key) => JSON.stringify(inputs[key]).includes(CREDENTIAL_SECRET))
        .map((key) => [kind, secrets.includes(key)]),
    );
    expect(holders.filter(([, isEncrypted]) => !isEncrypted)).toEqual([]);
    expect(Object.fromEntries(holders)).toEqual({ KubeadmCloudConfig: true, ServiceBalancers: true });
  });

  test("looks for the Services' balancers before a destroy deletes anything else", () => {
    const awaited = stack.awaitedBy(stack.one("ServiceBalancers"));
    expect(awaited).toEqual(
      expect.arrayContaining(["Instance workers-2", "Subnet network-nodes", "KubeadmInit kubernetes"]),
    );
  });

  test("passes it on in each hand-off", () => {
    expect(parse(outputs.kubeoneCredentials)).toMatchObject({
      OS_APPLICATION_CREDENTIAL_SECRET: CREDENTIAL_SECRET,
      cloudConfig: outputs.cloudConfig,
    });
    expect(parse(outputs.kubespray, { logLevel: "error" }).all.vars).toMatchObject({
      external_cloud_provider: "openstack",
      external_openstack_application_credential_secret: CREDENTIAL_SECRET,
      cinder_csi_enabled: true,
    });
    const [, secret] = parseAllDocuments(outputs.k0sctl).map((each) => each.toJS());
    expect(atob(secret.data["cloud.conf"])).toBe(outputs.cloudConfig);
    expect(outputs.kubeadm).toMatch(/name: cloud-provider\s+value: external/);
  });
});

test("a ready credential is used as it is, and a cloud without Octavia gets no balancers", async () => {
  const stack = await mockStack({ cloudProvider: { credential: { id: "theirs", secret: "hunter2" } } });
  expect(stack.all("ApplicationCredential")).toHaveLength(0);
  expect((await stack.result()).cloudConfig).toMatch(
    /id="theirs"\n.*secret="hunter2"\n\n\[LoadBalancer]\nenabled="false"\n\n/,
  );
});

test("OVN's balancers get its method, and the stack says that clients need network.nodePorts", async () => {
  const openstack = { loadBalancerProvider: "ovn", allowUncheckedFloatingIp: true };
  const stack = await withOctavia({ cloudProvider: {}, openstack });
  expect((await stack.result()).cloudConfig).toMatch(
    /"SOURCE_IP_PORT"[^]*member-subnet-id="network-nodes-id"/,
  );
  expect(stack.warnings.join()).toContain("List the clients' ranges in network.nodePorts");
});

test("a secret with quotes, backslashes and comment signs stays one value", () => {
  const access = {
    authUrl: "https://k.test",
    credentialId: "a",
    credentialSecret: 'a"; #\\',
    ignoresVolumeZones: false,
  };
  expect(renderCloudConfig(access)).toContain(String.raw`application-credential-secret="a\"; #\\"`);
});

test.each([true, "true", {}])("cloudProvider: %j takes all defaults", (cloudProvider) => {
  expect(read({ cloudProvider }).cloudProvider).toEqual({ generation: 1 });
});

const credential = { id: "a", secret: "hunter2" };
const shared = { existing: { subnetId: "theirs" } };

test.each([
  [{ cloudProvider: { credential, generation: 2 } }, "this is for a credential that the stack makes"],
  [{ cloudProvider: { credential: { id: "a", secret: "hunter2\n[Global]" } } }, "on one line"],
  [{ cloudProvider: {}, network: shared }, "where other machines may stand"],
])("%j is refused", (given, why) => {
  expect(problems(given)).toEqual([expect.stringContaining(why)]);
  expect(problems(given).join()).not.toContain("hunter2");
});

test("a shared subnet gets no rule beyond network.nodePorts", async () => {
  const network = { existing: { subnetId: "their-nodes" }, nodePorts: [OFFICE] };
  const stack = await withOctavia({ cloudProvider: {}, network });
  expect(nodePortSenders(stack)).toEqual(["tcp", "udp"].map((each) => `${each} 30000-32767 from ${OFFICE}`));
});
