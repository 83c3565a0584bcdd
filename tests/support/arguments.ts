// Every argument of every component, as the published interfaces have it.
import ts from "typescript";
import { checker, exported } from "../../scripts/reference/shapes";

/** Whether the type takes an Input, and the shapes of its `entry` or its `keys`. */
function shapeOf(type) {
  const forms = type.isUnion() ? type.types : [type];
  const isWrapper = (form) => ["OutputInstance", "Promise"].includes(form.symbol?.name);
  const shape = { isInput: forms.some(isWrapper) };
  const inner = forms.find((form) => form.flags & ts.TypeFlags.Object && !form.isClass() && !isWrapper(form));
  if (!inner) return shape;
  if (checker.isArrayType(inner))
    return { ...shape, isList: true, entry: shapeOf(checker.getTypeArguments(inner)[0]) };
  if (inner.getStringIndexType()) return { ...shape, entry: shapeOf(inner.getStringIndexType()) };
  const keys = inner.getProperties().map((key) => [key.name, shapeOf(checker.getTypeOfSymbol(key))]);
  return { ...shape, keys: Object.fromEntries(keys) };
}

const argumentsOf = ({ name }) => exported.find((each) => each.name === `${name}Args`);

/** By the component's name. */
export const shapes = Object.fromEntries(
  exported
    .filter((symbol) => symbol.flags & ts.SymbolFlags.Class && argumentsOf(symbol))
    .map((symbol) => [symbol.name, shapeOf(checker.getDeclaredTypeOfSymbol(argumentsOf(symbol)))]),
);

/** In a path, this stands for any entry. It is a valid name, node number and port. */
const entryKey = ({ isList }) => (isList ? 0 : "1");

function placesIn(shape, path) {
  const children = shape.entry ? [[entryKey(shape), shape.entry]] : Object.entries(shape.keys ?? {});
  return children.flatMap(([key, child]) => [
    { path: [...path, key], isInput: child.isInput },
    ...placesIn(child, [...path, key]),
  ]);
}

/** Each argument, and each part of one. A path starts with the component's name. */
export const argumentPlaces = Object.entries(shapes).flatMap(([name, shape]) => placesIn(shape, [name]));

/**
 * The component's `args` with `wrap(value, path)` in place of each Input that lies inside `depth` other Inputs.
 * With the depth "innermost" these are the Inputs that hold no others.
 */
export function withInputs(component, args, depth, wrap) {
  const visit = (value, shape, path, around) => {
    if (value === undefined || typeof value.apply === "function" || !shape) return value;
    const isInnermost = !shape.entry && !shape.keys;
    if (shape.isInput && (depth === "innermost" ? isInnermost : around === depth)) return wrap(value, path);
    if (isInnermost || typeof value !== "object") return value;
    const inner = (item, key) =>
      visit(
        item,
        shape.entry ?? shape.keys[key],
        [...path, shape.entry ? entryKey(shape) : key],
        around + shape.isInput,
      );
    if (Array.isArray(value)) return value.map(inner);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
  };
  return visit(args, shapes[component], [component], 0);
}
