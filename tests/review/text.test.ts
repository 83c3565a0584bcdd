import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { failure } from "../../components/review";
import {
  component,
  create,
  itemsOf,
  nodeGroup,
  openstack,
  remove,
  replace,
  reviewOf,
  same,
  state,
  update,
} from "../support/digest";

const COMMENT_LIMIT = 65_536;
const markdown = new MarkdownIt({ html: true, linkify: true });

/** A change with `text` in every place that a user's text can reach. */
function saying(text, options) {
  const [group, [server]] = nodeGroup(text, "control-plane", 1, text);
  const routes = { [text]: { group: text, port: 80, allowedCidrs: [text] } };
  const steps = [
    group,
    remove(server),
    create(component("HaproxyL7Tier", "ingress", { routes })),
    create(state(openstack("dns", "RecordSet"), "record", { name: text, records: [text] })),
    remove(state(`x:${text}`, text)),
  ];
  return reviewOf(steps, { diagnostics: [{ severity: "warning", message: text }], ...options }).text;
}

/** What a reader sees, apart from code. */
const outsideCode = (text) => markdown.render(text).replace(/<code[^>]*>[^<]*<\/code>/g, "<code/>");

const MISCHIEF = [
  ...["`", "```", "\n", "\r", "\n\n# ", "</details>", "<img src=x>", "[a](http://a.example)", "@all", "**"],
  ...["\\", '"]', "%%", "&lt;", "|", "\u202e", "$&", " "],
];
const mischief = fc
  .array(fc.constantFrom(...MISCHIEF), { maxLength: 8 })
  .map((parts) => `q${parts.join("")}q`);

test("a user's text changes nothing outside code, and no shape in the picture", () => {
  const shapes = (text) => /```mermaid\n(.*?)```/s.exec(text)[1].replace(/<b>[\w .#;-]*<\/b>/g, "");
  const plain = saying("plain");
  fc.assert(
    fc.property(mischief, (text) => {
      expect(outsideCode(saying(text))).toBe(outsideCode(plain));
      expect(shapes(saying(text))).toBe(shapes(plain));
    }),
  );
});

test("nor does it in an error", () => {
  const failing = (text) =>
    failure({ diagnostics: [{ severity: "error", message: text }] }, text, { stack: text, secrets: [] });
  fc.assert(fc.property(mischief, (text) => outsideCode(failing(text)) === outsideCode(failing("plain"))));
});

test.each(["Hunter2.(x)", `hunter2${"x".repeat(300)}`, "first\nhunter2"])(
  "a secret is masked everywhere: %#",
  (secret) => {
    const text = saying(secret.toLowerCase(), { secrets: [secret] });
    expect(text).toContain("`[secret]`");
    expect(text).not.toMatch(/hunter2/i);
  },
);

test("a thousand machines take a line", () => {
  const [group, servers] = nodeGroup("workers", "worker", 1000);
  const { text } = reviewOf([
    group,
    servers.map((server, i) => (i === 499 ? same(server) : replace(server))),
  ]);
  expect(itemsOf(text)[0]).toBe(
    "**999 machines are replaced:** `prod-workers-1` to `prod-workers-499` and `prod-workers-501` to `prod-workers-1000`.",
  );
});

test("the largest stack, with long names that have nothing in common, fits a comment", () => {
  const long = (i) => `${"x".repeat(240)}${i}`;
  const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
  const routes = Object.fromEntries(
    many(5000, (i) => [`${i}${long(i)}`, { group: "a", port: 1, allowedCidrs: [`${i}`] }]),
  );
  const rule = (i, more) =>
    state(openstack("networking", "SecGroupRule"), long(i), {
      remoteIpPrefix: long(i),
      protocol: long(i),
      securityGroupId: long(i),
      ...more,
    });
  const steps = [
    many(100, (i) => {
      const [group, servers] = nodeGroup(
        `${"g".repeat(28)}${i}`,
        "control-plane",
        20,
        `${"c".repeat(25)}${i}`,
      );
      return [group, servers.map((server, n) => (n % 2 ? remove(server) : replace(server)))];
    }),
    create(component("HaproxyL7Tier", "ingress", { routes })),
    many(500, (i) => create(state(openstack("dns", "RecordSet"), long(i), { records: [long(i)] }))),
    many(500, (i) => [create, remove][i % 2](rule(i))),
    many(500, (i) => create(rule(i + 500, { remoteGroupId: "inner-id" }))),
    same(state(openstack("networking", "SecGroup"), "inner")),
    many(500, (i) => remove(state(`x:${long(i)}`, long(i)))),
  ];
  const diagnostics = many(500, (i) => ({ severity: "warning", message: long(i) }));
  const { text } = reviewOf(steps, { diagnostics });

  expect(text.length).toBeLessThan(COMMENT_LIMIT - 1000);
  expect(text).toMatch(/1000 machines are deleted.*… and \d+ more.*76 more groups/s);
  expect(failure({}, "e".repeat(10 ** 6), { stack: "prod", secrets: [] }).length).toBeLessThan(
    COMMENT_LIMIT - 1000,
  );
});

test("a renamed group and lifted protection are told, though no machine changes", () => {
  const [, [first, second], group] = nodeGroup("pool", "control-plane", 2);
  const marked = (server) => ({ ...server, protect: true });
  const lifted = { ...same(first), oldState: marked(first) };
  const renamed = update(group, { groups: { control: "control-plane" }, renamedFrom: { control: "pool" } });

  expect(itemsOf(reviewOf([same(group), lifted, same(marked(second))]).text, "Machines")).toEqual([
    "No longer protected: `prod-pool-1`.",
  ]);
  expect(itemsOf(reviewOf([renamed, same(first), same(second)]).text, "Machines")).toEqual([
    "Renamed: the group `pool` to `control`, with its machines and disks.",
  ]);
});
