import { rejoinPools } from "../../machines/rollout/pools";
import type { SshHost } from "../../model/ssh";
import type { ClusterAccess, ClusterApi } from "../access/cluster-api";
import { failure } from "../access/shell";
import { cordon, undoCordon } from "./cordon";
import { Drain } from "./drain";
import { type DrainSettings, lossesOf } from "./drain-losses";

/** Cordons and drains a node before it leaves, restarts or is upgraded. A node that can't be drained serves on. */
export class Evacuation {
  constructor(
    private readonly api: ClusterApi,
    private readonly host: SshHost,
    private readonly settings: ClusterAccess & DrainSettings,
  ) {}

  /** `confirm` is a last check after the drain. */
  async run(confirm?: () => Promise<void>): Promise<void> {
    const { api, host, settings } = this;
    const status = (await api.nodes(host.name)).get(host.name);
    if (!status) return;
    await api.run("cordon it", cordon(status));
    try {
      await this.drain();
      await confirm?.();
    } catch (error) {
      // If these fail too, the next run undoes the cordon, and the ports open by themselves.
      await api.attempt(undoCordon(status), 0);
      await rejoinPools({ host, privateKey: settings.privateKey }).catch(() => undefined);
      throw error;
    }
  }

  /** For a node that comes back. The only node of a cluster is not drained, as its pods have nowhere to go. */
  async runUnlessAlone(): Promise<void> {
    const { api, host } = this;
    if (this.settings.controlPlanes.every(({ name }) => name === host.name) && (await api.nodes()).size < 2)
      return;
    console.log(`${host.name}: draining`);
    await this.run();
  }

  /** Throws, unless the node is in `install.forceLeave`. Then it only warns. */
  stop(what: string, reason: string): void {
    const { name } = this.host;
    const advice = `Mend that and run \`pulumi up\` again or, to let the node go regardless, write \`install.forceLeave: [${name}]\`.`;
    if (!this.settings.forceLeave.includes(name))
      throw failure(`${this.api.subject}, as ${what}`, reason, advice);
    const forced = failure(`warning: ${name} goes although ${what}`, reason, "It is in install.forceLeave.");
    console.warn(forced.message);
  }

  private async drain(): Promise<void> {
    const { drainSeconds } = this.settings;
    const drain = new Drain(this.api, this.host.name, drainSeconds);
    const pods = await drain.podsToEvict();
    const losses = lossesOf(pods, this.settings);
    if (losses.length > 0) this.stop("a drain loses what nothing brings back", losses.join("\n"));

    const reasons = await drain.run(pods);
    if (reasons.length === 0) return;
    this.stop(`it was not drained within ${drainSeconds} s (install.drainSeconds)`, reasons.join("\n"));
  }
}
