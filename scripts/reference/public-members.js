// What the published typings show of an export, and what is missing there.
const ts = require("typescript");
const { checker, docOf, ENTRY_POINTS, exportsOf, propertiesOf, unaliased } = require("./shapes");

const isOurs = (declaration) => !declaration.getSourceFile().fileName.includes("node_modules");

const isPublic = (declaration) =>
  isOurs(declaration) &&
  !(ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
  !ts.getJSDocTags(declaration).some(({ tagName }) => tagName.text === "internal");

/** The public properties and methods of a class or an interface, with those that it inherits from this package. */
function membersOf(symbol) {
  if (!(symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface))) return [];
  return propertiesOf(checker.getDeclaredTypeOfSymbol(symbol)).filter(({ declarations }) =>
    isPublic(declarations[0]),
  );
}

/** The package's own types that a piece of a signature names. */
function typesIn(node) {
  const name = ts.isTypeReferenceNode(node)
    ? node.typeName
    : ts.isExpressionWithTypeArguments(node) && node.expression;
  const symbol = name && unaliased(checker.getSymbolAtLocation(name));
  const found =
    symbol && !(symbol.flags & ts.SymbolFlags.TypeParameter) && isOurs(symbol.declarations[0])
      ? [symbol]
      : [];
  ts.forEachChild(node, (child) => void found.push(...typesIn(child)));
  return [...new Set(found)];
}

/** The types that a declaration's signature names, without those in its body. */
function signatureTypesOf(declaration) {
  const { type, initializer, parameters = [], heritageClauses = [], members = [] } = declaration;
  const ofClass = members.filter(ts.isConstructorDeclaration).filter(isPublic).flatMap(signatureTypesOf);
  const bases = ts.isInterfaceDeclaration(declaration) ? heritageClauses : [];
  const nodes = [
    type,
    ...(initializer?.typeArguments ?? []),
    ...parameters.map((parameter) => parameter.type),
    ...bases,
  ];
  return [...nodes.filter(Boolean).flatMap(typesIn), ...ofClass];
}

function* problemsOf(entryPoint) {
  const exported = exportsOf(entryPoint);
  // By name, because the two entry points each have a `ClusterDns`, and one extends the other.
  const names = new Set(exported.map(({ name }) => name));
  for (const symbol of exported) {
    const members = membersOf(symbol).map((member) => [`${symbol.name}.${member.name}`, member]);
    for (const [name, each] of [[symbol.name, symbol], ...members]) {
      const [declaration] = each.declarations;
      if (!docOf(each)) yield `${name} is public, and has no doc comment.`;
      if (!declaration.type && !declaration.members && !declaration.initializer?.typeArguments)
        yield `${name} is public, and its type is not written out.`;
      for (const type of signatureTypesOf(declaration).filter((type) => !names.has(type.name))) {
        yield `${name} names the type ${type.name}, which ${entryPoint} does not export.`;
      }
    }
  }
}

const problems = [...new Set(ENTRY_POINTS.flatMap((file) => [...problemsOf(file)]))];

module.exports = { membersOf, problems, signatureTypesOf };
