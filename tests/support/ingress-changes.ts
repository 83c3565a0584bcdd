// What happens to an ingress tier behind amphorae while requests flow. One drill runs this on real guests, and another on
// network namespaces. Each test carries on from the one before.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { withClients } from "./clients";
import { curlAt } from "./curl";
import { eventually } from "./eventually";
import { failOverActiveAmphora, packetLab, stranger } from "./packet-lab";

export const SHOP_ROUTE = { host: "shop.test", group: "workers", port: 30080, tls: "generate" };
const CLIENTS = ["fresh", "kept", "h2"].map((way) => `${way}=https://shop.test/`);

/** `current` gives the PacketCluster, whose only route is `SHOP_ROUTE`, and `page` what that route answers. */
export function testIngressChanges(current, page, { intervalMs }) {
  const address = () => current().outputs.cluster.ingressAddress;
  const whileRequestsFlow = (event) =>
    withClients(stranger.within, address(), CLIENTS, event, { intervalMs });

  function expectPageAt(host) {
    const { stack, outputs } = current();
    const authority = join(stack.folder, "ca.pem");
    writeFileSync(authority, outputs.ingressCaCertificate);
    const curl = curlAt(stranger.within, address(), "--cacert", authority);
    const answer = { status: 200, body: expect.stringContaining(page()) };
    return eventually(async () => expect(await curl(`https://${host}/`)).toMatchObject(answer), 600);
  }

  /** Each machine has to be back in the balancer before the next step may take the other away. */
  function expectBothServing() {
    return eventually(async () => {
      const members = await current().members(443);
      expect(members.map((member) => member.operating_status)).toEqual(["ONLINE", "ONLINE"]);
    }, 300);
  }

  test("the route answers a stranger over verified TLS, at the public address", async () => {
    await expectBothServing();
    await expectPageAt("shop.test");
  });

  test("a change of routes costs no request", async () => {
    const routes = [SHOP_ROUTE, { ...SHOP_ROUTE, host: "new.test" }];
    const { failures } = await whileRequestsFlow(() => current().up({ "ingress.routes": routes }));
    await expectPageAt("new.test");
    expect(failures).toEqual([]);
  });

  test("after a failover of the active amphora the route answers, and the stack has nothing to change", async () => {
    await whileRequestsFlow(() => failOverActiveAmphora(`${current().name}-api`));
    await expectPageAt("shop.test");
    expect((await current().stack.preview("--expect-no-changes")).changes).toEqual([]);
  });

  test("rebuilding an ingress machine costs no request", async () => {
    await expectBothServing();
    const { failures } = await whileRequestsFlow(async () => {
      const { changes } = await current().up({ "ingress.nodeGenerations": { 1: 2 } });
      expect(changes.filter((change) => change.includes(" Instance "))).toEqual([
        "replace Instance ingress-1",
      ]);
      await expectBothServing();
    });
    expect(failures).toEqual([]);
  });

  test("destroy leaves nothing", async () => {
    expect(await packetLab.leftovers(current().name)).not.toEqual([]);
    await current().destroy();
    expect(await packetLab.leftovers(current().name)).toEqual([]);
  });
}
