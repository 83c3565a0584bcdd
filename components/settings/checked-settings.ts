import type { Output, OutputInstance } from "@pulumi/pulumi";
import type { GivenSettings } from "./stack-args";

/** A stack's settings as `readSettings` gives them: checked, in one spelling, and with their defaults filled in. */
export type Settings = Checked<GivenSettings, "">;

/** The setting at `Path`, as `readSettings` gives it. In a path, `*` stands for any entry of a list or a map. */
export type Checked<Given, Path extends string> = Path extends keyof ChangedSettings
  ? ChangedSettings[Path]
  : Given extends Promise<unknown> | OutputInstance<unknown> | undefined
    ? never
    : Given extends (infer Entry)[]
      ? Path extends ".nodeGroups.*.networks"
        ? never
        : Checked<Entry extends number ? (Path extends ".api.ports" ? never : Entry) : Entry, `${Path}.*`>[]
      : Given extends object
        ? string extends keyof Given
          ? Record<string, Checked<Given[keyof Given], `${Path}.*`>>
          : {
              [
                Key in keyof Given as `${Path}.${Key & string}` extends FilledSetting ? Key : never
              ]-?: Checked<Given[Key], `${Path}.${Key & string}`>;
            } & {
              [Key in keyof Given as `${Path}.${Key & string}` extends FilledSetting ? never : Key]: Checked<
                Given[Key],
                `${Path}.${Key & string}`
              >;
            }
        : Given;

/** The settings that `readSettings` gives in another form than the stack file, by path. An encrypted one is an Output. */
export type ChangedSettings = Record<
  ".nodeGroups.*.nodes" | ".ingress.nodes" | ".libvirt.balancers",
  number[]
> &
  Record<`${".network" | ".nodeGroups.*" | ".nodeGroups.*.networks.*"}.rules.*.ports`, string> &
  Record<".nodeGroups.*.taints", string[]> &
  Record<".machines.proxy", { url: string; noProxy: string[] }> &
  Record<".ingress.routes.*.sticky", "cookie" | "address" | "none"> &
  Record<".sshKeys" | ".ingress.routes.*.addresses", string[] | Output<string[]>> &
  Record<
    | `${"" | ".nodeGroups.*" | ".libvirt.balancer"}.image`
    | ".nodeGroups.*.metadata.*"
    | `.dns.rfc2136.${"server" | "keyName"}`,
    string | Output<string>
  >;

/**
 * The paths of the settings that a program can count on. Most of them have a default. An `image` or a `flavor` is
 * missing only if no machine needs it, so a program can pass these on to the components that require them.
 */
export type FilledSetting =
  | `.${"clusterName" | "distribution" | "allowedCidrs" | "protect" | "discardDisks" | "sshKeys" | "machines"}`
  | `.${"network" | "nodeGroups" | "api" | "openstack" | "libvirt" | "rangeDescriptions"}`
  | `.${"image" | "nodeGroups.*.flavor" | "ingress.flavor"}`
  | `.machines.${"keyGeneration" | "keyType" | "caCertificates" | "packages" | "repositories" | "ntp" | "registration.products"}`
  | `.machines.repositories.*.${"suite" | "components"}`
  | `.network.${"cidr" | "loadBalancerCidr" | "existing" | "addressPairs" | "nodePorts" | "icmp" | "directSsh"}`
  | `.network.${"rules" | "rules.*.protocol"}`
  | `.${"nodeGroups.*" | "ingress" | "libvirt.balancer"}.${"generation" | "nodeGenerations" | "readyTimeoutSeconds"}`
  | `.${"nodeGroups.*" | "ingress"}.${"nodeFlavors" | "zones" | "tags" | "antiAffinity" | "securityGroups"}`
  | `.nodeGroups.*.${"dataDisks" | "unprotectedNodes" | "metadata" | "adopt" | "cpus" | "memoryMiB"}`
  | `.nodeGroups.*.${"maxUnavailable" | "nodeSizes" | "labels" | "taints" | "rules" | "networks" | "floatingIps"}`
  | `.nodeGroups.*.${"rules.*.protocol" | `networks.*.${"rules" | "rules.*.protocol" | "portSecurity"}`}`
  | ".cloudProvider.generation"
  | `.api.${"mode" | "public" | "ports" | "ports.*.proxyProtocol" | "proxyProtocol" | "ingressAllowedCidrs" | "adopt.ports"}`
  | `.ingress.${"routes" | "certificates" | "allowedCidrs" | "raw" | "nodes" | "updates" | "diskGiB"}`
  | `.ingress.${"keepBootVolume" | "proxyProtocol" | "metricsAllowedCidrs"}`
  | ".nodeGroups.*.adopt.*.volumeIds"
  | `.stackit.${"region" | "loadBalancerPlan"}`
  | `.ingress.routes.*.${"host" | "path" | "proxyProtocol" | "sticky" | "timeoutSeconds" | "rateLimit.seconds"}`
  | `.dns.${"ttl" | "records" | "nodeRecords" | "existing" | "rfc2136.port" | "rfc2136.algorithm"}`
  | ".bastion.generation"
  | `.install.${"serviceCidr" | "imageRegistry" | "podNetwork" | "manifests" | "timeoutSeconds"}`
  | `.install.${"drainSeconds" | "discardEmptyDirs" | "discardUnmanagedPods" | "forceLeave"}`
  | `.install.${"backups" | `backups.${"everyHours" | "keep"}`}`
  | `.constellation.${"userDomainName" | "debug"}`
  | `.openstack.${"loadBalancerProvider" | "allowUncheckedFloatingIp" | "tags"}`
  | `.libvirt.${"driver" | "emulate" | "poolFolder" | "mode" | "balancers" | "cpuMode" | "vnc" | "autostart"}`
  | `.libvirt.${"balancer" | `balancer.${"cpus" | "memoryMiB" | "diskGiB"}`}`;
