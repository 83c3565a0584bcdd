import { mockStack, OFFICE } from "../support/mock-cloud";
import { CONTROL, problems } from "../support/settings";

const pair = (api = {}, others = {}) => ({
  allowedCidrs: [OFFICE],
  bastion: { flavor: "small" },
  api: { mode: "virtual-ip", flavor: "small", ...api },
  ...others,
});

test("two machines share one port's address, and nothing of Octavia is made", async () => {
  const routes = [{ host: "shop.test", group: "workers", port: 30080 }];
  const stack = await mockStack(pair({}, { ingress: { routes, allowedCidrs: ["192.0.2.0/24"] } }));
  const { cluster, sshConfig } = await stack.result();
  const [address] = stack.one("Port", "api").outputs.allFixedIps;

  expect(
    stack.resources.filter(({ type }) => type.includes("loadbalancer/")).map(({ name }) => name),
  ).toEqual([]);
  for (const number of [1, 2]) {
    expect(stack.one("Port", `api-lb-${number}`).inputs.allowedAddressPairs).toEqual([
      { ipAddress: address },
    ]);
    expect(sshConfig).toContain(`Host test-lb-${number}`);
  }
  expect(cluster.internalApiEndpoint).toBe(`https://${address}:6443`);
  expect(cluster.apiEndpoint).toBe(`https://${cluster.ingressAddress}:6443`);

  const fromOutside = stack.admitted("api-lb").filter((rule) => /from (198|192|0)\./.test(rule));
  expect(fromOutside).toEqual([
    "tcp 443 from 192.0.2.0/24",
    `tcp 6443 from ${OFFICE}`,
    "tcp 80 from 192.0.2.0/24",
  ]);
  expect(stack.admitted("control")).toContain("tcp 6443 from api-lb");
  expect(stack.admitted("workers")).toContain("tcp 30080 from api-lb");
  expect(stack.awaitedBy(stack.one("Instance", "api-lb-1")).join()).toContain("protocol-112");
});

test.each([
  [pair({ flavor: undefined }), "write the two HAProxy machines' flavor"],
  [pair({ flavorId: "big" }), "that is Octavia's; write flavor"],
  [pair({ nodeGenerations: { 3: 2 } }), "api.nodeGenerations.3"],
  [pair({ ports: [22] }), "the balancers' own sshd has this port"],
  [pair({ mode: "load-balancer" }), "only the mode virtual-ip has machines of its own"],
  [pair({}, { bastion: undefined }), "add a bastion, or set network.directSsh"],
  [pair({}, { ingress: { nodes: 3 } }), "the API's two machines and their address serve the ingress too"],
  [pair({}, { nodeGroups: { lb: CONTROL } }), "the API's balancers have this name"],
  [pair({}, { distribution: "talos", bastion: { flavor: "small", image: "debian" } }), "need cloud-init"],
])("%j is refused", (given, why) => expect(problems(given)).toEqual([expect.stringContaining(why)]));
