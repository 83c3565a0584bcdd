import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { InstallPlan, NodePlan } from "../plan";
import * as scripts from "../scripts/node-scripts";
import type { PackagePlan } from "../scripts/packages";
import { PKI } from "../scripts/script";
import type { Connection } from "../../runtime/ssh";
import { BOOTED, waitUntil } from "../../runtime/wait";
import type { ClusterAccess } from "./cluster-api";
import { failure, runAsRoot } from "./shell";

export interface NodeInputs extends ClusterAccess, Connection, Omit<NodePlan, "name" | "address"> {
  plan: InstallPlan;
}

/** The most commands of one script that may each take the whole time limit. */
const LONG_COMMANDS = 8;

/** Runs a script as root, under the machine's lock. In the error, `what` completes "could not …", and `secret` is masked. */
export async function runStep(
  machine: ClusterAccess & Connection,
  what: string,
  parts: string[],
  secret?: string,
): Promise<string> {
  const { host, timeoutSeconds } = machine;
  const script = [scripts.TAKE_LOCK, scripts.logging(timeoutSeconds), ...parts];
  const outcome = await runAsRoot(machine, script, LONG_COMMANDS * timeoutSeconds);
  if (outcome.ok) return outcome.printed;
  const reason = secret ? outcome.reason.replaceAll(secret, "[secret]") : outcome.reason;
  throw failure(`${host.name} could not ${what}`, reason);
}

/** The machine that is to be a node. */
export class NodeMachine {
  readonly node: NodePlan;

  constructor(private readonly inputs: NodeInputs) {
    const { host, isControlPlane, taints, providerId } = inputs;
    this.node = { name: host.name, address: host.address, isControlPlane, taints, providerId };
  }

  /**
   * Waits for the machine to boot, and returns its join state. Throws if it is in another cluster, which must not be
   * touched.
   */
  async joinState(): Promise<Exclude<scripts.JoinState, "foreign">> {
    const { host, clusterId, timeoutSeconds } = this.inputs;
    const reason = await waitUntil(this.inputs, BOOTED, timeoutSeconds);
    if (reason !== undefined) {
      throw failure(
        `${host.name} is not up after ${timeoutSeconds} s`,
        reason || "cloud-init has not finished",
      );
    }
    const joinState = (await this.step("be inspected", [scripts.joinState(clusterId)])) as scripts.JoinState;
    if (joinState !== "foreign") return joinState;
    throw new Error(
      `${host.name} is a node of a cluster that this \`install\` did not start, and was left as it is. ` +
        "Remove install, or rebuild the machine by raising its generation.",
    );
  }

  async prepare(joinState: scripts.JoinState, packages: PackagePlan = this.inputs.plan): Promise<void> {
    const reset = joinState === "unfinished" ? [scripts.RESET] : [];
    const { plan, isControlPlane } = this.inputs;
    const etcd = isControlPlane ? [scripts.setEtcdDataAside(plan)] : [];
    await this.step("be made ready for kubeadm", [
      scripts.prepare({ ...plan, ...packages }),
      ...reset,
      ...etcd,
    ]);
  }

  /** Runs a script that ends in `scripts.kubeadm`, and passes on its warnings. */
  async runKubeadm(what: string, parts: string[], secret?: string): Promise<void> {
    const warnings = (await this.step(what, parts, secret)).match(/^unknown field .*/gm) ?? [];
    for (const warning of warnings)
      console.warn(`warning: kubeadm ignores a key of install.kubeadm: ${warning}`);
  }

  /**
   * Reissues the API server's certificate if it lacks one of today's names. A joining control plane takes the names
   * from the cluster's stored configuration, which has only those that the cluster started with.
   */
  async certify(): Promise<void> {
    const { plan } = this.inputs;
    const pem = await this.step("show its certificate", [`cat ${PKI}/apiserver.crt`]);
    const certificate = new X509Certificate(pem);
    const holds = (name: string) => (isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name));
    if (plan.certSans.every(holds)) return;
    await this.step("get a certificate with the API's names", [scripts.reissueCertificate(plan, this.node)]);
  }

  step(what: string, parts: string[], secret?: string): Promise<string> {
    return runStep(this.inputs, what, parts, secret);
  }
}
