import { isMap } from "../validation/shapes";

/** Lists are joined and maps merged key by key. Elsewhere the later value wins, unless it is empty. */
export function merge(earlier: unknown, later: unknown): unknown {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!isMap(earlier) || !isMap(later)) return later ?? earlier ?? later;
  const keys = Object.keys({ ...earlier, ...later });
  return Object.fromEntries(keys.map((key) => [key, merge(earlier[key], later[key])]));
}
