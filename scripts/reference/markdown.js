// The generated parts of docs/settings.md and docs/api.md.
const ts = require("typescript");
const { checker, docOf, exported, keysOf, settings } = require("./shapes");

const code = (text) => `\`${text}\``;
const names = (keys) => keys.map(({ name }) => code(name)).join(", ");
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head, rows) =>
  rows.length === 0 ? "" : [head, head.map(() => "---"), ...rows].map(row).join("\n");

const SCALARS = { string: "text", number: "number", boolean: "true or false" };

function kindOf(forms) {
  const kinds = forms.map(({ scalar, choice, component, list }) => {
    if (choice || component) return code(choice ?? component);
    return scalar ? SCALARS[scalar] : list ? "list" : "map";
  });
  return [...new Set(kinds)].sort().join(", ");
}

const keyRow = ({ name, doc, forms, required }) => [
  code(name),
  kindOf(forms) + (required ? " (required)" : ""),
  doc,
];

/** Every map of fixed keys in these forms, outermost first, with the path to it. */
function mapsIn(path, forms) {
  return forms.flatMap(({ list, named, keys }) => {
    if (list || named) return mapsIn(list ? `${path}[]` : `${path}.<name>`, list ?? named);
    const inner = keys?.flatMap((key) => mapsIn(path ? `${path}.${key.name}` : key.name, key.forms));
    return keys ? [{ path, keys }, ...inner] : [];
  });
}

const sections = mapsIn("", [{ keys: settings }]);

function settingsTables() {
  return sections.flatMap(({ path, keys }) => [
    path ? `${path.replace(".<name>", "").match(/[.[]/) ? "###" : "##"} ${code(path)}` : "## The stack",
    table(["Key", "Value", "Meaning"], keys.map(keyRow)),
  ]);
}

const holds = (section, key) => section.keys.some(({ declaration }) => declaration === key.declaration);

/** Names the settings among `keys`, under as few sections as can be. */
function bySection(keys) {
  const [most] = sections
    .map((section) => ({ path: section.path, held: keys.filter((key) => holds(section, key)) }))
    .sort((one, other) => other.held.length - one.held.length);
  if (most.held.length === 0) return [];
  const title = most.path ? code(most.path) : "the stack";
  const link = `[${title}](settings.md#${title
    .toLowerCase()
    .replace(" ", "-")
    .replace(/[^\w-]/g, "")})`;
  const rest = keys.filter((key) => !most.held.includes(key));
  return [`As in the settings of ${link}: ${names(most.held)}.`, ...bySection(rest)];
}

function argumentsOf(symbol) {
  const [constructor] = checker.getTypeOfSymbol(symbol).getConstructSignatures();
  const keys = keysOf(checker.getTypeOfSymbol(constructor.parameters[1]).getNonNullableType());
  const own = keys.filter((key) => !sections.some((section) => holds(section, key)));
  const later = keys.filter(({ takesOutput }) => takesOutput);
  return [
    table(["Argument", "Value", "Meaning"], own.map(keyRow)),
    ...bySection(keys),
    later.length > 0 ? `These may be Outputs: ${names(later)}.` : "",
  ];
}

/** The public fields that this package declares. */
function propertiesOf(symbol) {
  const isPublic = (declaration) =>
    (ts.isPropertyDeclaration(declaration) || ts.isPropertySignature(declaration)) &&
    (symbol.flags & ts.SymbolFlags.Class || declaration.parent.symbol === symbol) &&
    !declaration.getSourceFile().fileName.includes("node_modules") &&
    !(ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  const typeOf = (property) => {
    const { type } = property.declarations[0];
    const inferred = () => checker.typeToString(checker.getTypeOfSymbol(property));
    return (type?.getText() ?? inferred()).replaceAll("pulumi.", "").replace(/\s+/g, " ");
  };
  const rows = checker
    .getDeclaredTypeOfSymbol(symbol)
    .getProperties()
    .filter(({ declarations }) => declarations && isPublic(declarations[0]))
    .map((property) => [
      code(property.name + (property.flags & ts.SymbolFlags.Optional ? "?" : "")),
      code(typeOf(property)),
      docOf(property),
    ]);
  return table(["Property", "Type", "Meaning"], rows);
}

function basesOf({ declarations: [{ heritageClauses = [] }] }) {
  return heritageClauses.map(({ types }) => `All of ${code(types[0].getText())}, and:`).join("");
}

function apiPage() {
  const ofKind = (flag) => exported.filter(({ flags }) => flags & flag);
  const heading = (symbol) => [`### ${code(symbol.name)}`, docOf(symbol)];
  const signature = (symbol) => {
    const [{ parameters }] = checker.getTypeOfSymbol(symbol).getCallSignatures();
    const types = parameters.map((each) => checker.typeToString(checker.getTypeOfSymbol(each)));
    return code(`${symbol.name}(${types.join(", ")})`);
  };
  const functions = ofKind(ts.SymbolFlags.Function).map((symbol) => [signature(symbol), docOf(symbol)]);
  return [
    "## Components",
    ...ofKind(ts.SymbolFlags.Class).flatMap((each) => [
      ...heading(each),
      ...argumentsOf(each),
      propertiesOf(each),
    ]),
    "## Functions",
    table(["Function", "Gives"], functions),
    "## Types",
    ...ofKind(ts.SymbolFlags.Interface).flatMap((each) => [
      ...heading(each),
      basesOf(each),
      propertiesOf(each),
    ]),
  ];
}

const joined = (blocks) => blocks.filter(Boolean).join("\n\n");
const undocumented = sections.flatMap(({ path, keys }) =>
  keys.filter(({ doc }) => !doc).map(({ name }) => `${path}.${name}`),
);

module.exports = { settings: joined(settingsTables()), api: joined(apiPage()), undocumented };
