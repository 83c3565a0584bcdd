import { createPrivateKey } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { check } from "../../components/validation/check";
import { readCertificate } from "../../components/haproxy/certificates";
import { settings } from "../../components/settings/settings";
import { settingsProblems } from "../../components/stack/rules";
import { keyPair } from "../support/key-pair";
import { problemsOf } from "../support/settings";

const STACK = {
  backend: "openstack",
  clusterName: "prod",
  image: "debian",
  allowedCidrs: ["198.51.100.0/24"],
  bastion: { flavor: "small" },
  nodeGroups: {
    control: { role: "control-plane", nodes: 1, flavor: "small" },
    workers: { role: "worker", nodes: 2, flavor: "small", firstAddress: "10.20.1.1" },
  },
};
const read = (ingress, others = {}) =>
  check(
    "stack",
    settings,
    { ...STACK, ingress: { flavor: "small", ...ingress }, ...others },
    settingsProblems,
  ).ingress;

const problems = (ingress, others) => problemsOf(() => read(ingress, others));

const route = (own = {}) => ({ host: "shop.test", group: "workers", port: 30080, ...own });
const shop = keyPair(["shop.test"]);

describe("routes", () => {
  test.each([
    [{ host: " SHOP.Test. " }, { host: "shop.test" }],
    [{ host: "shop.test:443" }, { host: "shop.test" }],
    [{ host: "*.Bücher.test" }, { host: "*.xn--bcher-kva.test" }],
    [{ path: "api/" }, { path: "/api" }],
    [{ path: "/api/*" }, { path: "/api" }],
    [{ path: "/caf%C3%A9" }, { path: "/café" }],
    [
      { port: " 30080", group: "Workers" },
      { port: 30080, group: "workers" },
    ],
    [{ sticky: "yes" }, { sticky: "cookie" }],
    [{ tls: "Generate" }, { tls: "generate" }],
    [{ allowedCidrs: "192.0.2.9, 192.0.2.0/30" }, { allowedCidrs: ["192.0.2.0/30", "192.0.2.9/32"] }],
    [{ group: undefined, addresses: "192.0.2.1" }, { addresses: ["192.0.2.1"] }],
    [{ raw: "option one\r\noption two\r\n" }, { raw: "option one\noption two" }],
  ])("%j means %j", (typed, clean) => {
    expect(read({ routes: [route(typed)] }).routes[0]).toMatchObject(clean);
  });

  test.each([
    [{ host: "https://shop.test/" }, /host .*host name alone/],
    [{ host: "shop.test:8443" }, /host .*leave the port out/],
    [{ host: "shop-*.test" }, /host .*whole first label/],
    [{ path: "/a/../b" }, /path .*path prefix/],
    [{ group: "worker" }, /group is "worker": .*one of control, workers/],
    [{ group: undefined }, /group is missing: .*or give `addresses`/],
    [{ addresses: ["192.0.2.1"] }, /addresses .*already has a `group`/],
    [{ group: undefined, addresses: ["192.0.2.1:80"] }, /addresses\[0\] .*port goes in `port`/],
    [{ allowedCidrs: [] }, /allowedCidrs .*nobody could use/],
    [{ tls: "terminate" }, /tls .*none of `certificates` covers shop.test/],
    [{ redirectToHttps: true }, /redirectToHttps .*none of `certificates` covers/],
    [{ tls: "none", redirectToHttps: true }, /redirectToHttps .*no HTTPS to go to/],
    [{ tls: "generate", host: "*" }, /tls .*needs a name/],
    [{ tls: "generate", host: "192.0.2.1" }, /tls .*give the route a DNS name/],
    [{ tls: "passthrough", path: "/api" }, /path .*is encrypted/],
    [{ tls: "passthrough", sticky: true }, /sticky .*write `address`/],
    [{ stickyness: true }, /stickyness is unknown: did you mean sticky/],
  ])("%j is refused", (own, message) => {
    expect(problems({ routes: [route(own)] })).toEqual([expect.stringMatching(message)]);
  });

  test("two spellings of one route are refused, with the place of the first", () => {
    expect(problems({ routes: [route(), route({ host: "SHOP.test.", path: "/*" })] })).toEqual([
      expect.stringMatching(/^ingress.routes\[1\].host .*routes\[0\] has the same host and path/),
    ]);
  });

  test("a host is not both passed through and ended", () => {
    const routes = [route({ tls: "passthrough" }), route({ path: "/api", tls: "generate" })];
    expect(problems({ routes })).toEqual([expect.stringContaining("another route passes this host's TLS")]);
  });

  test("hosts that are passed through to one server have one allow-list", () => {
    const passed = (host, own) => route({ host, tls: "passthrough", ...own });
    const office = { allowedCidrs: ["198.51.100.0/24"] };
    const at = (...addresses) => ({ group: undefined, addresses });
    const beside = (one, other) => problems({ routes: [passed("a.test", one), passed("b.test", other)] });
    const refusal = [expect.stringMatching(/routes\[1\]\.port .*routes\[0\] .*port of its own/)];

    expect(beside(office, {})).toEqual(refusal);
    expect(beside({}, office)).toEqual(refusal);
    expect(beside({ ...office, ...at("192.0.2.1", "192.0.2.2") }, at("192.0.2.2"))).toEqual(refusal);
    expect(beside(office, office)).toEqual([]);
    expect(beside(office, { port: 30444 })).toEqual([]);
    expect(beside({ ...office, ...at("192.0.2.1") }, at("192.0.2.2"))).toEqual([]);
    expect(beside({ allowedCidrs: ["0.0.0.0/0"] }, {})).toEqual([]);
  });

  test("more servers than HAProxy can check are refused, and routes that share theirs count once", () => {
    const nodeGroups = { ...STACK.nodeGroups, workers: { role: "worker", nodes: 500, flavor: "small" } };
    const withRoutes = (length, own) =>
      problems(
        { routes: Array.from({ length }, (_, i) => route({ host: `${i}.test`, ...own(i) })) },
        { nodeGroups },
      );
    const refusal = [expect.stringMatching(/ingress.routes .*check 60500 servers.*small node group/)];

    expect(withRoutes(120, (i) => ({ port: 30_000 + i }))).toEqual([]);
    expect(withRoutes(121, (i) => ({ port: 30_000 + i }))).toEqual(refusal);
    expect(withRoutes(121, () => ({ healthCheckPath: "/healthz" }))).toEqual(refusal);
    expect(withRoutes(5000, (i) => ({ path: `/${i}` }))).toEqual([]);
  });

  test("a generated certificate also serves its host's other routes", () => {
    expect(
      problems({ routes: [route({ tls: "generate" }), route({ path: "/a", redirectToHttps: true })] }),
    ).toEqual([]);
  });
});

describe("certificates", () => {
  const refusal = (pair) => problems({ certificates: { shop: { ...shop, ...pair } } });

  test.each([
    ["with CRLF", (pem) => pem.replaceAll("\n", "\r\n")],
    ["indented", (pem) => pem.replaceAll(/^/gm, "    ")],
    ["folded into one line", (pem) => pem.replaceAll("\n", " ")],
    ["with escaped line ends", (pem) => pem.replaceAll("\n", "\\n")],
    ["after openssl's remarks", (pem) => `Bag Attributes\nsubject=CN = shop.test\n${pem}`],
    ["both in one file", () => shop.key + shop.certificate],
  ])("are the same %s", (_, typed) => {
    const pair = { certificate: typed(shop.certificate), key: typed(shop.key) };
    expect(readCertificate(pair)).toEqual({ pem: shop.certificate + shop.key, names: ["shop.test"] });
  });

  test("may be files, and may have a long chain", () => {
    const folder = mkdtempSync(join(tmpdir(), "kube-foundation-"));
    const certificate = shop.certificate + keyPair(["issuer.test"]).certificate.repeat(12);
    const file = join(folder, "shop.pem");
    writeFileSync(file, certificate.replaceAll("\n", "\r\n"));
    const fromFile = read({ certificates: { shop: { ...shop, certificate: file } } });
    rmSync(folder, { recursive: true });
    expect(fromFile).toEqual(read({ certificates: { shop: { ...shop, certificate } } }));
  });

  test("a chain in the wrong order is put right", () => {
    const { certificate: other } = keyPair(["issuer.test"]);
    expect(readCertificate({ ...shop, certificate: other + shop.certificate }).pem).toBe(
      shop.certificate + other + shop.key,
    );
  });

  const locked = createPrivateKey(shop.key).export({
    type: "pkcs8",
    format: "pem",
    cipher: "aes-128-cbc",
    passphrase: "word",
  });
  test.each([
    [
      "another's key",
      { key: keyPair(["shop.test"]).key },
      "key is a secret: it does not match the certificate",
    ],
    ["a key with a passphrase", { key: locked }, "key is a secret: it has a passphrase"],
    ["a short key", keyPair(["shop.test"], 1024), "key is a secret: HAProxy's OpenSSL refuses it"],
    [
      "a missing file",
      { certificate: "shop.crt" },
      "certificate is a secret: the file shop.crt does not exist",
    ],
    ["a folder", { key: __dirname }, `key is a secret: ${__dirname} is not a file`],
    ["a key as the certificate", { certificate: shop.key }, "certificate is a secret: give the file's text"],
  ])("%s is refused, and not shown", (_, pair, message) => {
    expect(refusal(pair)).toEqual([expect.stringContaining(`ingress.certificates.shop.${message}`)]);
  });

  test("fifty large ones fit a push, but not user data", () => {
    const names = () => Array.from({ length: 20 }, () => `${crypto.randomUUID()}.test`);
    const certificates = Object.fromEntries(
      Array.from({ length: 50 }, (_, i) => [`site-${i}`, keyPair(names())]),
    );
    expect(problems({ certificates })).toEqual([]);
    expect(problems({ certificates, updates: "replace" })).toEqual([
      expect.stringMatching(/updates .*write `push`/),
    ]);
  });
});

describe("the tier", () => {
  test("is two machines on 10 GiB volumes, open to all", () => {
    expect(read({})).toMatchObject({
      nodes: [1, 2],
      diskGiB: 10,
      antiAffinity: "hard",
      allowedCidrs: ["0.0.0.0/0"],
    });
  });

  test("checked settings pass the check again, unchanged", () => {
    const once = read({
      routes: [route({ sticky: true, rateLimit: { requests: 5 } })],
      certificates: { shop },
    });
    expect(read(once)).toEqual(once);
  });

  test.each([
    [{ nodes: 1 }, {}, /nodes .*2 to 16 machines/],
    [{ flavor: undefined }, {}, /flavor is missing/],
    [{}, { bastion: undefined }, /updates is "push": .*add a `bastion`.*or write `replace`/],
    [{ public: false }, {}, /public .*follows api.public/],
    [{ loadBalancer: "own", public: false, floatingIp: "203.0.113.9" }, {}, /floatingIp .*public is false/],
    [{}, { api: { mode: "floating-ip" } }, /loadBalancer .*no balancer; write own/],
    [{ firstAddress: "10.20.1.2" }, {}, /firstAddress .*10.20.1.2 belongs to the group workers/],
    [{ nodeGenerations: { 3: 2 } }, {}, /nodeGenerations.* there is no node 3/],
  ])("%j beside %j is refused", (ingress, others, message) => {
    expect(problems(ingress, others)).toEqual([expect.stringMatching(message)]);
  });

  test.each([
    [{ updates: "replace" }, { bastion: undefined }],
    [{}, { bastion: undefined, network: { directSsh: true }, allowedCidrs: ["192.0.2.0/24"] }],
    [{ flavor: undefined }, { bastion: undefined, backend: "libvirt", image: undefined, allowedCidrs: [] }],
  ])("%j needs no bastion beside %j", (ingress, others) => {
    expect(problems(ingress, others)).toEqual([]);
  });
});
