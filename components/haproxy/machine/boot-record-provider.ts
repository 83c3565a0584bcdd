import { type BootState, nextBoot } from "./boot-state";
import type { Provider } from "../../runtime/provider";

export const bootRecordProvider: Provider<BootState> = {
  // The decision is made in `check`, because a preview calls neither `create` nor `update`, and must show which
  // machine is rebuilt.
  async check(olds, news) {
    return { inputs: nextBoot("revision" in olds ? olds : undefined, news) };
  },
  async create(inputs) {
    return { id: "boot", outs: inputs };
  },
  async update(_id, _olds, news) {
    return { outs: news };
  },
};
