// The parts of `status` that need no lab. The live tests of each feature break the others in turn.
import { certificateProbes } from "../../components/cli/status/certificates";
import { screenOf } from "../../components/cli/status/screen";
import { stackOf } from "../../components/cli/state";
import { dynamic, state } from "../support/digest";
import { keyPair } from "../support/key-pair";

afterEach(() => jest.useRealTimers());

test.each([
  [60, "healthy"],
  [10, "attention"],
  [-1, "unhealthy"],
])("a certificate that ends in %i days: %s", async (days, health) => {
  const { certificate, key } = keyPair(["shop.test"]);
  const plaintext = JSON.stringify({ "haproxy/kube-foundation/certificates/shop.pem": certificate + key });
  const push = state(dynamic("Push"), "lb-1", {
    files: { "4dabf18193072939515e22adb298388d": "", plaintext },
  });
  const look = () => certificateProbes(stackOf({ deployment: { resources: [push] } }), 1)[0].look();
  jest.useFakeTimers({ now: Date.parse((await look()).items[0].facts.ends) - days * 86_400_000 });
  expect((await look()).items).toMatchObject([{ name: "ingress.certificates.shop", health }]);
});

test("a thousand broken machines fit on a screen, with the worst first", () => {
  const items = Array.from({ length: 1000 }, (_, i) => ({
    name: `m-${i}`,
    health: i < 999 ? "unknown" : "unhealthy",
    state: `cause ${i % 7}${i === 999 ? "!" : ""}`,
  }));
  const parts = [{ name: "Machines", health: "unhealthy", summary: "0 of 1000 running", items }];
  expect(
    screenOf({ stack: "prod", health: "unhealthy", parts })
      .split("\n")
      .map((line) => line.trim()),
  ).toEqual([
    "The stack prod is unhealthy.",
    "",
    "Machines  unhealthy  0 of 1000 running",
    "m-999: cause 5!",
    "m-0, m-7, m-14 and 140 more: cause 0",
    "m-1, m-8, m-15 and 140 more: cause 1",
    "… and 5 more, which --json lists",
    "",
  ]);
});
