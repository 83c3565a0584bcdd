// The cloud-config for a machine's way out of the cluster: its proxy, and the CAs that it trusts.
import { merge } from "../model/merge";
import { shellWord } from "../model/shell";
import type { CloudConfig } from "../model/user-data";
import type { FirstBoot } from "./first-boot";
import { oncePerMachine } from "./software";

type MachineConfig = FirstBoot["machines"];

/** The machine itself, the metadata service, Kubernetes' names, and the ranges that clusters are built in. */
const NEVER_OUTSIDE = [
  ...["localhost", "127.0.0.1", "169.254.169.254", ".svc", ".cluster.local", ".internal"],
  ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"],
];

export function outsideAccess({ proxy, caCertificates }: MachineConfig, insideCidrs: string[]): CloudConfig {
  return merge(proxy ? throughProxy(proxy, insideCidrs) : {}, trusting(caCertificates)) as CloudConfig;
}

/** The schema admits no character in these values that any of the files would take for more than text. */
function throughProxy(
  { url, noProxy }: NonNullable<MachineConfig["proxy"]>,
  insideCidrs: string[],
): CloudConfig {
  const direct = [...new Set([...NEVER_OUTSIDE, ...insideCidrs, ...noProxy])];
  const variables = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: direct.join() }).flatMap(
    ([name, value]) => [`${name}=${value}`, `${name.toUpperCase()}=${value}`],
  );
  // apt takes neither a range nor a domain here.
  const hosts = direct.filter((entry) => !/^\.|\//.test(entry));
  const apt = ["http", "https"].flatMap((scheme) => [
    `Acquire::${scheme}::Proxy "${url}";`,
    ...hosts.map((host) => `Acquire::${scheme}::Proxy::${host} "DIRECT";`),
  ]);
  const zypper = ["PROXY_ENABLED=yes", ...variables.filter((line) => /^[A-Z]/.test(line))];
  const append = (file: string, lines: string[]) =>
    `[ ! -e ${file} ] || printf '%s\\n' ${lines.map(shellWord).join(" ")} >>${file}`;
  // Each of the two lists becomes one script, so the commands after this one have the variables too.
  const exported = `export ${variables.map(shellWord).join(" ")}`;
  return {
    write_files: [
      { path: "/etc/environment", append: true, content: `${variables.join("\n")}\n` },
      { path: "/etc/apt/apt.conf.d/90kube-foundation-proxy", content: `${apt.join("\n")}\n` },
    ],
    bootcmd: [
      exported,
      oncePerMachine(
        "proxy",
        [append("/etc/dnf/dnf.conf", [`proxy=${url}`]), append("/etc/sysconfig/proxy", zypper)].join("\n"),
      ),
    ],
    runcmd: [exported],
  };
}

/** Debian's, Red Hat's and SUSE's folders for further CAs, each with the program that reads it. */
const TRUST_STORES = {
  "/usr/local/share/ca-certificates": "update-ca-certificates",
  "/etc/pki/ca-trust/source/anchors": "update-ca-trust",
  "/etc/pki/trust/anchors": "update-ca-certificates",
};

// cloud-init's own module for this knows few distributions, and runs after a registration has needed the CAs.
function trusting(bundles: string[]): CloudConfig {
  if (bundles.length === 0) return {};
  const certificates = bundles.flatMap((bundle) => bundle.split(/\n(?=-----BEGIN)/));
  const script = [
    ...Object.entries(TRUST_STORES).map(
      ([folder, update]) => `[ ! -d ${folder} ] || folder=${folder} update=${update}`,
    ),
    '[ -n "$folder" ] || { echo "machines.caCertificates needs the package ca-certificates in the image" >&2; exit 1; }',
    ...certificates.map((pem, i) => `echo "${pem}" >$folder/kube-foundation-${i + 1}.crt`),
    "$update",
  ];
  return { bootcmd: [oncePerMachine("authorities", script.join("\n"))] };
}
