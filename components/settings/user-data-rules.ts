// Whether the machines' user data fits into Nova, which is under STACKIT too. The components measure it again, once every Output has arrived.
import type { Unwrap } from "@pulumi/pulumi";
import { balancerFiles, bootSize, LARGEST_BOOT_FILES, LARGEST_CLOUD_CONFIG } from "../haproxy/machine/files";
import { readCertificates } from "../haproxy/certificates";
import { certificateProblems } from "../haproxy/settings/certificate-rules";
import { oneForEachHost } from "../haproxy/settings/routes";
import { renderCloudInit } from "../machines/cloud-init";
import type { FirstBoot } from "../machines/first-boot";
import { renderNodeIgnition } from "../machines/ignition";
import { SAMPLE_PASSWORD_HASH, sampleKeys } from "../machines/size-sample";
import { distributions } from "../model/distributions";
import { nodeName } from "../model/nodes";
import { fixedAddress } from "../model/subnet";
import { type CloudConfig, isIgnition, readCloudInit } from "../model/user-data";
import { holdsOutput } from "../validation/shapes";
import type { Settings } from "./settings";
import { Refusal } from "../validation/fields";
import { ifKnown } from "../validation/inputs";
import type { Path, Problem } from "../validation/problems";

/** Nova takes 65,535 bytes of base64, whose length is always a multiple of four. */
export const LARGEST_USER_DATA = 49_149;

export const tooMuchUserData = (size: number) =>
  `a machine's user data would have ${size} bytes, and Nova takes ${LARGEST_USER_DATA}. ` +
  "It holds userData, sshKeys and `machines`, and on an ingress machine HAProxy's files. Use short keys such as " +
  "Ed25519, gzip large files (encoding: gz+b64), or have the machine fetch them";

export function* userDataSizeProblems(settings: Settings): Iterable<Problem> {
  const { clusterName, distribution, nodeGroups, ingress, bastion } = settings;
  const known = (value: object) =>
    Object.fromEntries(Object.entries(value).filter(([, each]) => !holdsOutput(each)));
  const { password, keyType } = settings.machines;
  const machines = {
    ...{ packages: [], repositories: {}, ntp: [], caCertificates: [] },
    ...known(settings.machines),
    passwordHash: password ? SAMPLE_PASSWORD_HASH : undefined,
  };
  const shared = { ...sampleKeys(keyType), sshKeys: ifKnown(settings.sshKeys) ?? [], machines };

  function* measure(path: Path, hostname: string, userData?: string, job?: CloudConfig): Iterable<Problem> {
    const boot: FirstBoot = { ...shared, hostname };
    const isFlatcar = !job && userData !== undefined && isIgnition(userData);
    if (!isFlatcar && readCloudInit(userData ?? "") instanceof Refusal) return;
    const size = Buffer.byteLength(
      isFlatcar ? renderNodeIgnition(boot, userData) : renderCloudInit(boot, { userData, job }),
    );
    if (size > LARGEST_USER_DATA) yield { path, shownAs: "too large", fix: tooMuchUserData(size) };
  }

  for (const [name, { nodes, userData }] of Object.entries(nodeGroups)) {
    if (nodes.length === 0 || distributions[distribution].bootFormat !== "cloud-init") continue;
    yield* measure(["nodeGroups", name], nodeName(clusterName, name, nodes.at(-1) ?? 1), ifKnown(userData));
  }
  if (bastion) yield* measure(["bastion"], `${clusterName}-bastion`);
  if (!ingress) return;
  const hostname = nodeName(clusterName, "ingress", ingress.nodes.at(-1) ?? 1);
  yield* measure(["ingress"], hostname, ifKnown(ingress.userData), LARGEST_CLOUD_CONFIG);
  if (ingress.updates === "replace" && !holdsOutput(ingress))
    yield* bootFileProblems(settings as Unwrap<Settings>);
}

/** Without pushes, all of HAProxy's files travel in the user data. */
function* bootFileProblems({
  clusterName,
  nodeGroups,
  network,
  ingress,
}: Unwrap<Settings>): Iterable<Problem> {
  if (!ingress || [...certificateProblems(ingress)].length > 0) return;
  const membersOf = (group: string, numbers: number[]) =>
    numbers.map((number) => ({
      name: nodeName(clusterName, group, number),
      address: fixedAddress("10.20.100.100", number),
    }));
  const peers = membersOf("ingress", ingress.nodes);
  const groups = Object.entries(nodeGroups).map(([name, { nodes }]) => [name, membersOf(name, nodes)]);
  const plan = {
    ...ingress,
    routes: oneForEachHost(ingress.routes),
    certificates: readCertificates(ingress.certificates),
    statisticsPasswordHash: SAMPLE_PASSWORD_HASH,
    groups: Object.fromEntries(groups),
    peers,
    insideCidrs: [network.cidr],
    front: { proxyProtocol: true },
  };
  const size = bootSize(balancerFiles({ name: "", address: "", ...peers[0], listeners: [], ingress: plan }));
  if (size <= LARGEST_BOOT_FILES) return;
  const fix =
    `the routes and certificates would travel in user data, where they take about ${size} bytes and ` +
    `${LARGEST_BOOT_FILES} fit; write \`push\` and add a \`bastion\`, or use wildcards and ECDSA keys`;
  yield { path: ["ingress", "updates"], fix };
}
