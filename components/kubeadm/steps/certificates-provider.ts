import type { SshHost } from "../../model/ssh";
import { hasUnknowns, type Provider } from "../../runtime/provider";
import { awaitControlPlane } from "../access/etcd";
import { failure, runAsRoot } from "../access/shell";
import { type CertificateAccess, reissueExpiredKubelets } from "../certificates/kubelets";
import { inspectCertificates, POSTPONED, renewalTimes, renewCertificates } from "../certificates/scripts";
import { TAKE_LOCK } from "../scripts/node-scripts";
import { requireMember } from "../scripts/script";

export interface CertificatesInputs extends CertificateAccess {
  /** The nodes that earlier runs have made. The machines of the others do not exist yet. */
  members: SshHost[];
}

const INSPECTION_SECONDS = 120;

/** The control planes that answer, each with the state of its certificates. */
async function inspect({
  members,
  controlPlanes,
  clusterId,
  privateKey,
  certificatePolicy,
}: CertificatesInputs) {
  const names = new Set(members.map(({ name }) => name));
  const hosts = controlPlanes.filter((host) => !hasUnknowns(host) && names.has(host.name));
  const answers = hosts.map(async (host) => {
    const script = [requireMember(clusterId), inspectCertificates(host, certificatePolicy)];
    const outcome = await runAsRoot({ host, privateKey }, script, INSPECTION_SECONDS);
    if (!outcome.ok) return [];
    const secondsLeft = parseInt(outcome.printed);
    const isDue =
      secondsLeft < renewalTimes(certificatePolicy).byUp || outcome.printed.endsWith("unfinished");
    return [{ host, isDue, hasExpired: secondsLeft <= 0 }];
  });
  const found = (await Promise.all(answers)).flat();
  return { found, haveAllAnswered: found.length === hosts.length };
}

/**
 * Gives whether the control plane is restarting. One that can't renew is no error, as the rest of the run may be what
 * mends or replaces it.
 */
async function renew(inputs: CertificatesInputs, host: SshHost): Promise<boolean> {
  const { privateKey, timeoutSeconds, certificatePolicy } = inputs;
  console.log(`${host.name}: renewing its certificates`);
  const script = renewCertificates(host, certificatePolicy, renewalTimes(certificatePolicy).byUp);
  const outcome = await runAsRoot({ host, privateKey }, [TAKE_LOCK, script], timeoutSeconds);
  if (outcome.ok && outcome.printed !== POSTPONED) return true;
  const reason = outcome.ok ? "a member of etcd is down" : outcome.reason;
  console.warn(failure(`warning: ${host.name} has not renewed its certificates`, reason).message);
  return false;
}

async function renewAll(inputs: CertificatesInputs): Promise<object> {
  const { found, haveAllAnswered } = await inspect(inputs);
  const expired = found.filter(({ hasExpired }) => hasExpired).map(({ host }) => host);
  if (expired.length > 0) await reissueExpiredKubelets(inputs, inputs.members);
  // These serve nobody, and etcd may need them all for a quorum, so none of them waits for another.
  const areRestarting = await Promise.all(expired.map((host) => renew(inputs, host)));
  if (areRestarting.includes(false)) return {};
  for (const host of haveAllAnswered ? expired : []) await awaitControlPlane({ ...inputs, host });

  for (const { host } of found.filter(({ isDue, hasExpired }) => isDue && !hasExpired)) {
    if (!(await renew(inputs, host))) break;
    await awaitControlPlane({ ...inputs, host });
  }
  return {};
}

/**
 * Renews the control planes' certificates before they end, one control plane at a time. Every machine waits for this
 * step, because no node can leave or join a cluster whose certificates have expired.
 */
export const certificatesProvider: Provider<CertificatesInputs, object> = {
  async create(inputs) {
    return { id: "certificates", outs: await renewAll(inputs) };
  },

  async diff(_id, _olds, news) {
    if (hasUnknowns([news.privateKey, news.certificatePolicy])) return { changes: false };
    return { changes: (await inspect(news)).found.some(({ isDue }) => isDue) };
  },

  async update(_id, _olds, news) {
    return { outs: await renewAll(news) };
  },
};
