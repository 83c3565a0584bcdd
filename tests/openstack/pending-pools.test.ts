// ovn.packets.test.ts meets the real pending pools. Octavia loses an update there only once in a while.
import { once } from "node:events";
import { createServer } from "node:http";
import { releasePool } from "../../components/openstack/octavia/pending-pools";

const UPDATES = { works: 200, "is lost": 200, "meets a busy balancer": 409, "is forbidden": 403 };

/** Releases a pool whose updates have these `fates`, and gives the fates that were not needed. */
async function release(fates, timeoutSeconds) {
  let status = "PENDING_UPDATE";
  const octavia = createServer(({ method }, response) => {
    const fate = method === "PUT" && (fates.shift() ?? "is lost");
    if (fate === "works") status = "ACTIVE";
    response.writeHead(UPDATES[fate] ?? 200).end(JSON.stringify({ pool: { provisioning_status: status } }));
  });
  await once(octavia.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${octavia.address().port}/pools/1`;
  await releasePool(url, "token", timeoutSeconds).finally(() => octavia.close().closeAllConnections());
  return fates;
}

test.each(["is lost", "meets a busy balancer"])(
  "an update that %s is repeated, until one works",
  async (fate) => {
    expect(await release([fate, "works", "is forbidden"])).toEqual(["is forbidden"]);
  },
);

test("a refusal ends the attempts", () => expect(release(["is forbidden"])).rejects.toThrow("status 403"));

test("a pool that stays pending is reported", () =>
  expect(release([], 1)).rejects.toThrow("still pending after 1 s"));
