// The generated parts of docs/settings.md and docs/api.md.
const ts = require("typescript");
const { membersOf, signatureTypesOf } = require("./public-members");
const { checker, docOf, exported, isOptional, settings } = require("./shapes");

const code = (text) => `\`${text}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head, rows) =>
  rows.length === 0 ? "" : [head, head.map(() => "---"), ...rows].map(row).join("\n");

const SCALARS = { string: "text", number: "number", boolean: "true or false" };

function kindOf(forms) {
  const kinds = forms.map(({ scalar, choice, list }) => {
    if (choice) return code(choice);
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

/** A type as its source has it, on one line. */
function written(node) {
  const text = ts
    .createPrinter({ removeComments: true })
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());
  return text.replaceAll("pulumi.", "").replace(/\s+/g, " ");
}

const link = ({ name }) => `[${code(name)}](#${name.toLowerCase()})`;

/** The doc comment, with links to the package's types in the signature. */
function described(symbol) {
  const types = exported.filter((type) => signatureTypesOf(symbol.declarations[0]).includes(type));
  return docOf(symbol) + (types.length > 0 ? ` See ${types.map(link).join(", ")}.` : "");
}

const typeOf = (symbol) => {
  const { type } = symbol.declarations[0];
  return type ? written(type) : checker.typeToString(checker.getTypeOfSymbol(symbol));
};

function propertyTable(title, properties) {
  const rowOf = (each) => [
    code(each.name + (isOptional(each) ? "?" : "")),
    code(typeOf(each)),
    described(each),
  ];
  return table([title, "Type", "Meaning"], properties.map(rowOf));
}

function signatureOf({ name, declarations: [{ typeParameters, parameters, type }] }) {
  const generics = typeParameters ? `<${typeParameters.map(written).join(", ")}>` : "";
  // A parameter that is taken apart has no name of its own.
  const parameter = (each) => (ts.isIdentifier(each.name) ? written(each) : `args: ${written(each.type)}`);
  return code(
    `${name}${generics}(${parameters.map(parameter).join(", ")})${type ? `: ${written(type)}` : ""}`,
  );
}

function memberTables(members) {
  const isMethod = ({ flags }) => flags & ts.SymbolFlags.Method;
  const methods = members.filter(isMethod).map((method) => [signatureOf(method), described(method)]);
  return [
    propertyTable(
      "Property",
      members.filter((member) => !isMethod(member)),
    ),
    table(["Method", "Meaning"], methods),
  ];
}

const heading = (symbol) => `### ${code(symbol.name)}`;
const argumentsOf = (component) => exported.find(({ name }) => name === `${component.name}Args`);

function component(symbol) {
  const args = argumentsOf(symbol);
  return [
    heading(symbol),
    docOf(symbol),
    `#### ${code(args.name)}`,
    docOf(args),
    propertyTable("Argument", membersOf(args)),
    `#### What a ${code(symbol.name)} gives`,
    ...memberTables(membersOf(symbol)),
  ];
}

const LONGEST_SHOWN_TYPE = 200;

function type(symbol) {
  const [declaration] = symbol.declarations;
  if (ts.isTypeAliasDeclaration(declaration)) {
    const text = written(declaration.type);
    return [heading(symbol), described(symbol), text.length <= LONGEST_SHOWN_TYPE ? code(text) : ""];
  }
  const bases = signatureTypesOf(declaration).map(link);
  const own = membersOf(symbol).filter(({ declarations }) => declarations[0].parent === declaration);
  const inherited =
    bases.length > 0
      ? `It has the properties of ${bases.join(" and ")}${own.length > 0 ? ", and these:" : "."}`
      : "";
  return [heading(symbol), docOf(symbol), inherited, ...memberTables(own)];
}

function apiPage() {
  const ofKind = (flags) => exported.filter((symbol) => symbol.flags & flags);
  const components = ofKind(ts.SymbolFlags.Class).filter(argumentsOf);
  const told = [...components, ...components.map(argumentsOf)];
  const types = ofKind(ts.SymbolFlags.Type).filter((symbol) => !told.includes(symbol));
  return [
    "## Components",
    ...components.flatMap(component),
    "## Functions",
    ...ofKind(ts.SymbolFlags.Function).flatMap((each) => [heading(each), signatureOf(each), described(each)]),
    "## Types",
    ...types.flatMap(type),
  ];
}

const joined = (blocks) => blocks.filter(Boolean).join("\n\n");

module.exports = { settings: joined(settingsTables()), api: joined(apiPage()) };
