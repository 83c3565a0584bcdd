import { sha256 } from "../../model/hash";
import { hasUnknowns, type Provider } from "../../runtime/provider";
import { type ClusterAccess, ClusterApi } from "../access/cluster-api";
import { setUpTimers, type TimersPlan } from "../scripts/timers";

export interface TimersInputs extends ClusterAccess, TimersPlan {
  /** Each control plane's incarnation. A rebuilt machine has no timers. */
  incarnations: string[];
}

const scriptsOf = (inputs: TimersInputs) =>
  inputs.controlPlanes.map((host, position) => ({ host, script: setUpTimers(inputs, host, position) }));

const digestOf = (inputs: TimersInputs) =>
  sha256(JSON.stringify([inputs.incarnations, scriptsOf(inputs).map(({ script }) => script)]));

async function install(inputs: TimersInputs) {
  for (const { host, script } of scriptsOf(inputs)) {
    const api = new ClusterApi({ ...inputs, controlPlanes: [host] }, `${host.name} has no backups`);
    await api.run("set up its timers", script);
  }
  return { digest: digestOf(inputs) };
}

/** Gives each control plane the timers that save snapshots of etcd and renew certificates. */
export const timersProvider: Provider<TimersInputs, { digest: string }> = {
  async create(inputs) {
    return { id: "timers", outs: await install(inputs) };
  },

  async diff(_id, olds, news) {
    const { controlPlanes, version, backups, certificatePolicy } = news;
    const isKnown = !hasUnknowns([controlPlanes, version, backups, certificatePolicy]);
    return { changes: !isKnown || olds.digest !== digestOf(news) };
  },

  async update(_id, _olds, news) {
    return { outs: await install(news) };
  },
};
