// No setting changes in silence. The walk reads the schema, so a new setting is covered as soon as it exists.
import schema from "../../stack.schema.json";
import { settings } from "../../components/settings/settings";
import { changeOfSettings, create, dynamic, itemsOf, record, reviewOf, same, state } from "../support/digest";
import { keyPair } from "../support/key-pair";
import { SSH_KEY } from "../support/openstack-changes";

const [shop, renewed] = [keyPair(["shop.test"]), keyPair(["shop.test", "www.shop.test"])];
const UUID = "0a1b2c3d-0000-4000-8000-00000000000";
const aptKey = (body) =>
  `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${body}\n-----END PGP PUBLIC KEY BLOCK-----`;

/** Each section, with what it requires. */
const BASE = {
  ...{ backend: "openstack", clusterName: "prod" },
  nodeGroups: {
    a: {
      role: "worker",
      nodes: 1,
      dataDisks: { a: { sizeGiB: 1 } },
      stateDisk: { sizeGiB: 1 },
      taints: [{ key: "a", effect: "NoSchedule" }],
      adopt: { 1: { name: "a", serverId: "a", portId: "a" } },
    },
  },
  api: {
    ports: [{ port: 8443 }],
    adopt: { loadBalancerId: "a", ports: { 1: { listenerId: "a", poolId: "a" } } },
  },
  network: { rules: [{ ports: 1 }], allocationPool: { start: "10.20.0.5", end: "10.20.0.9" } },
  ingress: {
    nodes: [1, 2],
    routes: [
      { port: 1, group: "a", rateLimit: { requests: 1 }, serverTls: { caCertificate: shop.certificate } },
    ],
    certificates: { a: shop },
  },
  machines: {
    proxy: { url: "http://proxy.test" },
    registration: { code: "code", products: { "a/1/x86_64": {} } },
    repositories: { a: { type: "apt", url: "https://a.test/" } },
  },
  stackit: { projectId: `${UUID}0` },
  dns: {
    zone: "a.test",
    records: [{ name: "a" }],
    rfc2136: { server: "192.0.2.1", keyName: "a", secret: "YQ==" },
  },
  bastion: { flavor: "a" },
  libvirt: { balancers: [1] },
  install: { version: "1.34.3", repository: { url: "https://a.test/", key: aptKey("YQ==") } },
  cloudProvider: { credential: { id: "a", secret: "a" } },
  constellation: { username: "a", password: "a" },
  openshift: { ca: shop.certificate },
};

/** The walk takes the first of these that is valid and differs. A setting that takes none needs one more here. */
const VALUES = [
  ...[
    "secret-word",
    true,
    false,
    7,
    1400,
    "198.51.100.0/24",
    "198.51.100.7",
    "b.test",
    "/b",
    "https://b.test/",
  ],
  ...[
    "1.33.4",
    "Yg==",
    `${UUID}1`,
    "ops@b.test",
    "Europe/Berlin",
    `sha256:${"a".repeat(64)}`,
    "qemu+ssh://b.test/system",
  ],
  ...[
    SSH_KEY,
    renewed.certificate,
    aptKey("Yg=="),
    "#cloud-config\nhostname: b",
    "a.data",
    "kind: A\napiVersion: v1",
  ],
  ...[
    2,
    3,
    "hmac-sha512",
    "eu02",
    "version: 2\nethernets: {}",
    "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\nmaxPods: 7",
  ],
];
const KEYS = ["a", "1", "a/1/x86_64", "198.51.100.0/24"];

const resolved = (node) =>
  node.$ref
    ? resolved(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((map, key) => map[key], schema),
      )
    : node;

/** Every single value's path, in which `*` is a name and 0 a list's item, with the choices that the schema lists. */
function leavesOf(given, path = []) {
  const node = resolved(given);
  const forms = (node.anyOf ?? node.oneOf ?? [node]).map(resolved).filter((form) => !form.properties?.secure);
  const choices = forms.flatMap((form) => form.enum ?? form.examples ?? []);
  const list = forms.find(({ items }) => items);
  if (list) return leavesOf(list.items, [...path, 0]);
  if (forms.length === 1 && forms[0] !== node) return leavesOf(forms[0], path);
  const map = forms.find((form) => form.properties ?? typeof form.additionalProperties === "object");
  if (!map) return [{ path, choices }];
  const inner = map.properties ? Object.entries(map.properties) : [["*", map.additionalProperties]];
  return inner.filter(([key]) => !key.includes(":")).flatMap(([key, each]) => leavesOf(each, [...path, key]));
}

function withValue(base, [key, ...rest], value) {
  const copy = typeof key === "number" ? (Array.isArray(base) ? [...base] : []) : { ...base };
  copy[key] = rest.length > 0 ? withValue(base?.[key], rest, value) : value;
  return copy;
}

function edit({ path, choices }) {
  if (path.includes("certificates")) return withValue(BASE, ["ingress", "certificates", "a"], renewed);
  const before = JSON.stringify(settings.parse(BASE));
  const paths = path.reduce(
    (all, part) => all.flatMap((start) => (part === "*" ? KEYS : [part]).map((key) => [...start, key])),
    [[]],
  );
  for (const value of [...choices, ...VALUES]) {
    for (const each of paths) {
      const given = withValue(BASE, each, value);
      const { data } = settings.safeParse(given);
      if (data && JSON.stringify(data) !== before) return given;
    }
  }
  throw new Error("None of VALUES fits this setting.");
}

const leaves = leavesOf(schema.properties.config);

test("the walk finds the settings", () => expect(leaves.length).toBeGreaterThan(170));

test.each(leaves.map((leaf) => [leaf.path.join("."), leaf]))("a change of %s shows", (_, leaf) => {
  const { text } = reviewOf(changeOfSettings(BASE, edit(leaf)));
  const [section, inner] = leaf.path;
  const told = itemsOf(text, inner === "routes" ? "Routes" : "Settings").join("\n");
  const isToldInWords = (part) => section === "nodeGroups" && ["rules", "taints"].includes(part);
  const key =
    leaf.path.find(isToldInWords) ?? leaf.path.findLast((part) => typeof part === "string" && part !== "*");
  const isNamedByItsWhole =
    ["rules", "certificates", "records"].includes(inner) ||
    (inner === "routes" && ["host", "hosts", "path"].includes(key));
  expect(told).toContain(isNamedByItsWhole ? (inner === "routes" ? "Added" : `${section}.${inner}`) : key);
  if (/password|secret|code|raw|userData|healthCheckPath|username/i.test(`${leaf.path}`)) {
    expect(text).not.toContain("secret-word");
  }
});

const change = (before, after) => reviewOf(changeOfSettings({ ...BASE, ...before }, { ...BASE, ...after }));

test("a value is given before and after, a list by what it gains and loses, and a password not at all", () => {
  const { text } = change(
    {
      image: "debian-12",
      protect: true,
      allowedCidrs: ["192.0.2.0/24", "198.51.100.0/24"],
      machines: { password: "one" },
    },
    {
      image: "debian-13",
      allowedCidrs: ["192.0.2.0/24", "203.0.113.7"],
      machines: { password: "two" },
      sshKeys: [`${SSH_KEY} eve`],
    },
  );
  expect(itemsOf(text, "Settings")).toEqual([
    "`allowedCidrs` gains `203.0.113.7/32`, and loses `198.51.100.0/24`.",
    "`image` changes from `debian-12` to `debian-13`, for machines that are made afterwards.",
    "`machines.password` changes, for machines that are made afterwards.",
    "`protect` changes from `true` to `false`.",
    expect.stringMatching(/^`sshKeys` is set to `SHA256:\S{43} \(eve\)`/),
  ]);
});

describe("a certificate", () => {
  const ingress = (certificates) => ({
    ingress: { certificates, routes: [{ host: "shop.test", group: "a", port: 1 }] },
  });

  test("is told by its names and its end", () => {
    expect(itemsOf(change(ingress({ shop }), ingress({ shop: renewed })).text, "Settings")).toEqual([
      expect.stringMatching(
        /from `valid until \d{4}-\d\d-\d\d, .* for shop.test` to `valid until .* for shop.test, www.shop.test`/,
      ),
    ]);
  });

  test("that goes takes its route's TLS with it, which is not safe", () => {
    const { level, text } = change(ingress({ shop }), ingress({}));
    expect(itemsOf(text, "Routes")).toEqual([
      "Changed: `shop.test/`, whose `tls` changes from `terminate` to `none`.",
    ]);
    expect([level, itemsOf(text).at(-1)]).toEqual(["disruptive", "**TLS ends** for `shop.test/`."]);
  });
});

test.each([
  ["raw lines", changeOfSettings(BASE, withValue(BASE, ["ingress", "raw", "global"], "nbthread 2"))],
  [
    "a route's raw lines",
    changeOfSettings(BASE, withValue(BASE, ["ingress", "routes", 0, "raw"], "retries 2")),
  ],
  ["manifests", [create(state(dynamic("KubeadmManifests"), "kubernetes"))]],
  ["a state without a record", [same(state(dynamic("Guard"), "backend")), create(record(BASE))]],
])("what the summary can't judge is not safe: %s", (_, steps) => {
  expect(reviewOf(steps)).toMatchObject({
    level: "disruptive",
    text: expect.stringMatching(/can't (judge|tell)/),
  });
});

test("a setting that is encrypted is recorded by its fingerprint alone", () => {
  const given = { ...BASE, machines: { timezone: "Asia/Tokyo", packages: ["jq"] } };
  const { settings: recorded } = record(given, [["machines", "timezone"]]).inputs;
  expect([recorded["machines.timezone"], recorded["machines.packages"]]).toEqual([
    { fingerprint: expect.any(String) },
    ["jq"],
  ]);
});
