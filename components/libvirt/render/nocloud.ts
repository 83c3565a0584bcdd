// The files of cloud-init's NoCloud source that go beside the user data.
import { stringify } from "yaml";
import { prefixLength } from "../../model/cidr";
import type { MachinePlan } from "../plan/cluster";
import type { NetworkPlan } from "../plan/network";
import type { Unwrap } from "@pulumi/pulumi";

// cloud-init reads YAML 1.1, where a MAC of digits alone would be a number unless it is quoted.
const toYaml = (value: object) =>
  stringify(value, { version: "1.1", defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN" });

export function renderMetaData({ name, generation }: MachinePlan): string {
  return toYaml({ "instance-id": `${name}-${generation}`, "local-hostname": name });
}

/** The generation in a text from `renderMetaData`. */
export function generationIn(metaData: string): string | undefined {
  return /^instance-id: ".*-(\d+\.\d+)"$/m.exec(metaData)?.[1];
}

export function renderNetworkConfig(
  { address, hardware }: MachinePlan,
  network: Unwrap<Pick<NetworkPlan, "cidr" | "gateway" | "nameservers" | "domain" | "mtu">>,
): string {
  const eth0 = {
    match: { macaddress: hardware.mac },
    "set-name": "eth0",
    mtu: network.mtu,
    addresses: [`${address}/${prefixLength(network.cidr)}`],
    // The range is written out, because older versions of cloud-init pass the word "default" on to programs that
    // reject it.
    routes: [{ to: "0.0.0.0/0", via: network.gateway }],
    nameservers: { addresses: network.nameservers, search: [network.domain] },
    // With router advertisements on, each boot would wait for an IPv6 router.
    "accept-ra": false,
  };
  return toYaml({ version: 2, ethernets: { eth0 } });
}

/** The user's own text, with the machine's address and MAC filled in. */
export function ownNetworkConfig({ address, hardware }: MachinePlan, text: string): string {
  return text.replaceAll("${address}", address).replaceAll("${mac}", hardware.mac);
}
