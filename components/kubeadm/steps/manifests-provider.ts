import { changedKeys, hasUnknowns, type Provider } from "../../runtime/provider";
import { sha256 } from "../../model/hash";
import { shellWord } from "../../model/shell";
import { isUrl } from "../settings/install";
import { type ClusterAccess, ClusterApi } from "../access/cluster-api";

export interface ManifestsInputs extends ClusterAccess {
  manifests: string[];
}

export interface ManifestsOutputs {
  /** A digest of each manifest. */
  applied: string[];
}

// Server-side apply is used, as many CRDs are too large for the annotation that a client-side apply writes.
export const APPLY =
  "kubectl apply --server-side --force-conflicts --field-manager kube-foundation --filename";

const outcome = ({ manifests }: ManifestsInputs) => ({ applied: manifests.map(sha256) });

/** An unchanged manifest is left alone, since applying it again would undo what people have changed since. */
async function apply(inputs: ManifestsInputs, applied: string[]): Promise<ManifestsOutputs> {
  for (const [index, manifest] of inputs.manifests.entries()) {
    if (applied.includes(sha256(manifest))) continue;
    const word = shellWord(manifest);
    const script = isUrl(manifest) ? `${APPLY} ${word}` : `printf %s ${word} | ${APPLY} -`;
    // `run` retries until the manifest applies, as a CRD or a webhook from an earlier manifest takes a while to work.
    await new ClusterApi(inputs, `install.manifests[${index}] is not in force`).run("apply it", script);
  }
  return outcome(inputs);
}

export const manifestsProvider: Provider<ManifestsInputs, ManifestsOutputs> = {
  async create(inputs) {
    return { id: "manifests", outs: await apply(inputs, []) };
  },
  async diff(_id, olds, news) {
    return {
      changes: hasUnknowns(news.manifests) || changedKeys(olds, outcome(news), ["applied"]).length > 0,
    };
  },
  async update(_id, olds, news) {
    return { outs: await apply(news, olds.applied) };
  },
};
