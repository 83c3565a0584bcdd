// Reads the package's exports and the settings' interfaces, with their doc comments.
const ts = require("typescript");

const ENTRY_POINTS = ["components/index.ts", "components/libvirt/index.ts", "components/stackit/index.ts"];

const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
const program = ts.createProgram(ENTRY_POINTS, options);
const checker = program.getTypeChecker();

const unaliased = (symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
const byName = (one, other) => one.name.localeCompare(other.name, "en");

function exportsOf(file) {
  const module = checker.getSymbolAtLocation(program.getSourceFile(file));
  return checker.getExportsOfModule(module).map(unaliased).sort(byName);
}

const docOf = (symbol) =>
  ts.displayPartsToString(symbol.getDocumentationComment(checker)).replaceAll("\n", " ");

const isOptional = (symbol) => Boolean(symbol.flags & ts.SymbolFlags.Optional);

/** The required properties first, and each kind by name. */
const propertiesOf = (type) =>
  type.getProperties().toSorted((one, other) => isOptional(one) - isOptional(other) || byName(one, other));

const isOutputOrPromise = (type) => ["OutputInstance", "Promise"].includes(type.symbol?.name);

/** The forms that a setting may take: each a `scalar`, `list`, `named` map or map of `keys`. */
function formsOf(type) {
  return (type.isUnion() ? type.types : [type])
    .filter((each) => !isOutputOrPromise(each) && !(each.flags & ts.TypeFlags.Undefined))
    .map((each) => {
      if (each.flags & ts.TypeFlags.BooleanLike) return { scalar: "boolean" };
      if (each.flags & ts.TypeFlags.NumberLike) return { scalar: "number" };
      if (each.flags & ts.TypeFlags.StringLike) return { scalar: "string", choice: each.value };
      if (checker.isArrayType(each)) return { list: formsOf(checker.getTypeArguments(each)[0]) };
      if (each.getStringIndexType()) return { named: formsOf(each.getStringIndexType()) };
      if (each.getProperties().length > 0) return { keys: keysOf(each) };
      throw new Error(`The reference can't describe the type ${checker.typeToString(each)}.`);
    });
}

function keysOf(type) {
  return propertiesOf(type).map((symbol) => ({
    name: symbol.name,
    doc: docOf(symbol),
    required: !isOptional(symbol),
    forms: formsOf(checker.getTypeOfSymbol(symbol)),
  }));
}

const exported = exportsOf(ENTRY_POINTS[0]);
const settings = keysOf(
  checker.getDeclaredTypeOfSymbol(exported.find(({ name }) => name === "GivenSettings")),
);

module.exports = {
  checker,
  docOf,
  ENTRY_POINTS,
  exported,
  exportsOf,
  isOptional,
  propertiesOf,
  settings,
  unaliased,
};
