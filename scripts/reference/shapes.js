// Reads the package's types with their doc comments. The settings' types are inferred from the checks.
const ts = require("typescript");

const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
const program = ts.createProgram(["components/index.ts"], options);
const checker = program.getTypeChecker();

const unaliased = (symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

const exported = checker
  .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile("components/index.ts")))
  .map(unaliased)
  .sort((one, other) => one.name.localeCompare(other.name, "en"));

/** The property that `{ image }` was taken from by `const { image } = shape`, if it was. */
function originOf(declaration) {
  if (!declaration || !ts.isShorthandPropertyAssignment(declaration)) return undefined;
  const binding = checker.getShorthandAssignmentValueSymbol(declaration).valueDeclaration;
  if (!binding || !ts.isBindingElement(binding)) return undefined;
  return checker.getTypeAtLocation(binding.parent).getProperty(declaration.name.text);
}

/** The symbol that holds the doc comment. */
function documented(symbol) {
  const origin = originOf(symbol.declarations?.[0]);
  return origin && symbol.getDocumentationComment(checker).length === 0 ? documented(origin) : symbol;
}

const docOf = (symbol) =>
  ts.displayPartsToString(documented(symbol).getDocumentationComment(checker)).replaceAll("\n", " ");

const isOutput = (type) => ["OutputInstance", "Promise"].includes(type.symbol?.name);

/** The forms that a value may take: each a `scalar`, `component`, `list`, `named` map or map of `keys`. */
function formsOf(type) {
  return (type.isUnion() ? type.types : [type])
    .filter((each) => !isOutput(each) && !(each.flags & ts.TypeFlags.Undefined))
    .map((each) => {
      if (each.flags & ts.TypeFlags.BooleanLike) return { scalar: "boolean" };
      if (each.flags & ts.TypeFlags.NumberLike) return { scalar: "number" };
      if (each.flags & ts.TypeFlags.StringLike) return { scalar: "string", choice: each.value };
      if (each.isClass()) return { component: each.symbol.name };
      if (checker.isArrayType(each)) return { list: formsOf(checker.getTypeArguments(each)[0]) };
      if (each.getStringIndexType()) return { named: formsOf(each.getStringIndexType()) };
      if (each.getProperties().length > 0) return { keys: keysOf(each) };
      throw new Error(`The reference can't describe the type ${checker.typeToString(each)}.`);
    });
}

/** In the order of the source: the file that declares most of them first. */
function inOrder(symbols) {
  const placeOf = (symbol) => symbol.declarations[0];
  const fileOf = (symbol) => placeOf(symbol).getSourceFile().fileName;
  const share = (symbol) => symbols.filter((other) => fileOf(other) === fileOf(symbol)).length;
  return symbols.toSorted(
    (one, other) =>
      share(other) - share(one) ||
      fileOf(one).localeCompare(fileOf(other), "en") ||
      placeOf(one).pos - placeOf(other).pos,
  );
}

function keysOf(type) {
  return inOrder(type.getProperties()).map((symbol) => {
    const valueType = checker.getTypeOfSymbol(symbol);
    return {
      name: symbol.name,
      doc: docOf(symbol),
      declaration: documented(symbol).declarations[0],
      required: !(symbol.flags & ts.SymbolFlags.Optional),
      takesOutput: valueType.isUnion() && valueType.types.some(isOutput),
      forms: formsOf(valueType),
    };
  });
}

const settings = keysOf(
  checker.getDeclaredTypeOfSymbol(exported.find(({ name }) => name === "GivenSettings")),
);

module.exports = { checker, docOf, exported, keysOf, settings };
