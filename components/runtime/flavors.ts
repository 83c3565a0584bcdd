import { type Flavors, knownFlavorOf } from "../model/node-group";
import { type CheckedInput, isOutput } from "../validation/inputs";
import { asOutput } from "./arguments";

/** A machine depends only on the Outputs that its own flavor can come from. */
export function flavorOf({ flavor = "", nodeFlavors }: Flavors, number: number): CheckedInput<string> {
  if (!isOutput(nodeFlavors)) return nodeFlavors[number] ?? flavor;
  return asOutput({ flavor, nodeFlavors }).apply((flavors) => knownFlavorOf(flavors, number));
}
