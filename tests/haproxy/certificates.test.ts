import { certificateWarnings } from "../../components/haproxy/settings/certificate-rules";
import { keyPair } from "../support/key-pair";
import { problems, read } from "../support/settings";

const withIngress = (certificates, ...routes) => ({
  network: { directSsh: true },
  ingress: {
    flavor: "small",
    certificates,
    routes: [{ host: "shop.test" }, ...routes].map((route) => ({ group: "control", port: 80, ...route })),
  },
});
const shop = (options, names = ["shop.test"]) => keyPair(names, 0, options);

test.each([
  ["has expired", shop({ ends: "2021-01-01" }), "a certificate for shop.test: it expired on 2021-01-01"],
  ["is not valid yet", shop({ starts: "9000-01-01" }), "not valid until 9000-01-01"],
  ["has a SHA-1 signature", shop({ withSha1: true }), "has a SHA-1 signature"],
  ["is on P-192", shop({ namedCurve: "prime192v1" }), "the curve prime192v1"],
  ["is on secp256k1", shop({ namedCurve: "secp256k1" }), "the curve secp256k1"],
  [
    "is for the wrong name",
    shop({}, ["shop.tset"]),
    "is for shop.tset: it covers no route, and shop.test would be served without TLS",
  ],
  [
    "is in a missing file",
    { ...shop(), key: "secrets/shop.key" },
    "the file secrets/shop.key does not exist",
  ],
])("a certificate that %s is named as such", (_, pair, why) => {
  expect(problems(withIngress({ shop: pair }))).toEqual([expect.stringContaining(why)]);
});

test("an expired certificate may stay beside a renewal of all its names", () => {
  const old = shop({ ends: "2021-01-01" }, ["shop.test", "www.shop.test"]);
  expect(problems(withIngress({ old, renewed: shop({}, ["*.shop.test", "shop.test"]) }))).toHaveLength(1);
  expect(problems(withIngress({ old, renewed: shop({}, ["www.shop.test", "shop.test"]) }))).toEqual([]);
});

test("a certificate that covers no route or ends soon gets a warning", () => {
  const certificates = { shop: shop({ ends: Date.now() + 3 * 86_400_000 }), spare: shop({}, ["other.test"]) };
  const { ingress } = read(withIngress(certificates, { host: "plain.test", tls: "none" }));
  expect([...certificateWarnings(ingress)]).toEqual([
    "ingress.certificates.spare is for other.test, and covers no route.",
    expect.stringContaining("ingress.certificates.shop expires on"),
  ]);
});

test("so does a route that a renewal no longer covers", () => {
  const { ingress } = read(withIngress({ shop: shop() }, { host: "www.shop.test" }));
  expect([...certificateWarnings(ingress)]).toEqual([expect.stringContaining("do not cover www.shop.test")]);
});
