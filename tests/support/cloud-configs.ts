// Random cloud-configs as text, made of the values and forms on which YAML libraries disagree.
import fc from "fast-check";

const BARE = [
  ...[
    ".",
    "y",
    "n",
    "yes",
    "off",
    "~",
    "1234e56",
    "e3",
    "09",
    "0644",
    "0o7",
    "1_000",
    "1:30",
    "12345678901234567890",
  ],
  ...[
    "2024-01-01",
    ".inf",
    "-",
    "a:b",
    "http://a.test/?b=c",
    "a#b",
    "grüße",
    "☃",
    "--",
    "<<",
    "=",
    "!!str 1",
    "@a",
  ],
];
const QUOTED = [
  "=",
  "<<",
  "a\tb",
  "\x7f",
  "\u2028",
  "\u{1F511}",
  "--kube-foundation-",
  "MIME-Version",
  "*",
  "'",
  "",
];

const text = fc.oneof(fc.constantFrom(...QUOTED), fc.string({ unit: "grapheme", maxLength: 8 }));
const scalar = fc.oneof(
  fc.constantFrom(...BARE),
  text.map((each) => JSON.stringify(each)),
  text.map((each) => `'${each.replaceAll("'", "''")}'`),
);
const scalars = fc.array(scalar, { minLength: 1, maxLength: 3 });

const entry = fc.oneof(
  scalar,
  scalars.map((all) => `[${all.join(", ")}]`),
  // Too little indentation, and a comment without a space before it.
  scalars.map((all) => `[${all.join(",\n")}\n]`),
  text.map((each) => `${JSON.stringify(each)}# a comment`),
  text.map((each) => `|\n    ${each}\n    \tmore`),
);

export const cloudConfigs = fc
  .record({
    commands: fc.array(entry, { minLength: 1, maxLength: 3 }),
    own: fc.array(entry, { minLength: 1, maxLength: 2 }),
    lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
  })
  .map(({ commands, own, lineEnd }) =>
    [
      "#cloud-config",
      "runcmd:",
      ...commands.map((each) => `  - ${each}`),
      ...own.map((each) => `own: ${each}`),
      "",
    ]
      .join("\n")
      .replaceAll("\n", lineEnd),
  );
