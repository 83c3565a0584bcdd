import type { Pod } from "../leaving/drain-losses";
import { shellWord } from "../../model/shell";

/**
 * A script that asks once to evict each pod, and stops asking after `seconds`. For each refusal it prints the pod's
 * UID and the API's answer.
 */
export function evict(pods: Pod[], seconds: number): string {
  const requests = pods.map(({ metadata: { namespace, name, uid } }) => {
    const eviction = {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { namespace, name },
      deleteOptions: { preconditions: { uid } },
    };
    const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
    return `evict ${[uid, path, JSON.stringify(eviction)].map(shellWord).join(" ")}`;
  });
  return `evict() {
  local left=$((${seconds} - SECONDS)) said
  ((left > 0)) || return 0
  said=$(kubectl create --raw "$2" --filename - --request-timeout "\${left}s" <<<"$3" 2>&1) || echo "$1 \${said##*$'\\n'}"
}
${requests.join("\n")}`;
}
