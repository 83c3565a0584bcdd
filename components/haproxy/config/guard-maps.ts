// The map files in which the rules of request.ts look up hosts and paths.
import { shortHash } from "../../model/hash";
import { type GuardedPath, type Guards, looseKey } from "../route-guards";
import { keyOf, mapFile } from "./maps";
import { type Files, textOf } from "./syntax";

export const GUARDED_HOSTS_MAP = "kube-foundation/guarded-hosts.map";
export const SUFFIXES_LIST = "kube-foundation/guarded-suffixes.list";
export const LITERAL_PATHS_MAP = "kube-foundation/literal-paths.map";
export const LOOSE_PATHS_MAP = "kube-foundation/loose-paths.map";

export const ONE_LIST = "one-list";

/**
 * A route's value in the path maps. Routes that no allow-list affects share one value, as confusing them does no
 * harm.
 */
function valueOf({ host, path, atStake }: GuardedPath): string {
  if (atStake === "none") return "open";
  return `${atStake === "own" ? ONE_LIST : "lists"}-${shortHash(host + looseKey(path))}`;
}

export function guardFiles({ hosts, suffixes, paths }: Guards): Files {
  const loose = ({ host, path }: GuardedPath) => host + looseKey(path);
  return {
    ...(hosts.length > 0 && {
      [GUARDED_HOSTS_MAP]: mapFile(hosts.map(({ host, guarded }) => [host, guarded])),
    }),
    ...(suffixes.length > 0 && { [SUFFIXES_LIST]: textOf(suffixes) }),
    ...(paths.length > 0 && {
      [LITERAL_PATHS_MAP]: mapFile(paths.map((each) => [keyOf(each), valueOf(each)])),
      [LOOSE_PATHS_MAP]: mapFile(paths.map((each) => [loose(each), valueOf(each)])),
    }),
  };
}
