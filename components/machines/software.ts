// The cloud-config for packages and where they come from.
import type { CloudConfig } from "../model/user-data";
import type { FirstBoot } from "./first-boot";
import { shellWord } from "../model/shell";

type MachineConfig = FirstBoot["machines"];
type Repository = MachineConfig["repositories"][string];

export function software({ packages, repositories, registration }: MachineConfig): CloudConfig[] {
  return [
    ...Object.entries(repositories).map(([name, source]) =>
      source.type === "apt" ? aptRepository(name, source) : rpmRepository(name, source),
    ),
    registration ? suseRegistration(registration) : {},
    packages.length > 0 ? { package_update: true, packages } : {},
  ];
}

const lines = (...all: (string | false | undefined)[]) => `${all.filter(Boolean).join("\n")}\n`;

// The repository is written as plain files, because cloud-init's own modules for this need gpg and differ between its
// versions.
function aptRepository(name: string, { url, key, suite, components }: Repository): CloudConfig {
  const keyPath = `/etc/apt/keyrings/${name}.asc`;
  const content = lines(
    "Types: deb",
    `URIs: ${url}`,
    `Suites: ${suite}`,
    !suite.endsWith("/") && `Components: ${components.join(" ") || "main"}`,
    key && `Signed-By: ${keyPath}`,
  );
  return {
    write_files: [...keyFile(keyPath, key), { path: `/etc/apt/sources.list.d/${name}.sources`, content }],
  };
}

function rpmRepository(name: string, { type, url, key }: Repository): CloudConfig {
  const keyPath = `/etc/pki/rpm-gpg/RPM-GPG-KEY-${name}`;
  const folder = type === "dnf" ? "/etc/yum.repos.d" : "/etc/zypp/repos.d";
  const content = lines(
    `[${name}]`,
    `name=${name}`,
    `baseurl=${url}`,
    "enabled=1",
    "gpgcheck=1",
    key && `gpgkey=file://${keyPath}`,
  );
  // Unlike dnf, zypper does not import a repository's key when nobody is there to ask.
  const importKey = `printf '%s\\n' ${shellWord(key ?? "")} >/run/${name}.asc && rpm --import /run/${name}.asc`;
  return {
    write_files: [...keyFile(keyPath, key), { path: `${folder}/${name}.repo`, content }],
    bootcmd: key && type === "zypper" ? [oncePerMachine(`key-${name}`, importKey)] : undefined,
  };
}

function keyFile(path: string, key: string | undefined) {
  return key ? [{ path, content: `${key}\n` }] : [];
}

// `bootcmd` is the only hook that runs before packages are installed. Its commands become one script, which
// would go on after a failure and report success.
export function oncePerMachine(name: string, script: string) {
  return `cloud-init-per instance ${name} sh -ec ${shellWord(script)} || exit`;
}

function suseRegistration({
  code,
  email,
  url,
  products,
}: NonNullable<MachineConfig["registration"]>): CloudConfig {
  const connect = (options: Record<string, string | undefined>) =>
    Object.entries(options).reduce(
      (command, [option, value]) => (value ? `${command} --${option} ${shellWord(value.trim())}` : command),
      "SUSEConnect",
    );
  // Extensions, which have a code of their own, require the free modules, and so are registered last.
  const extensionsLast = Object.entries(products).toSorted(
    ([, one], [, other]) => Number(one.code !== undefined) - Number(other.code !== undefined),
  );
  const script = lines(
    // A balancer or a bastion on Debian may stand beside nodes on SUSE.
    "if command -v apt-get >/dev/null && ! command -v SUSEConnect >/dev/null; then exit; fi",
    connect({ regcode: code, email, url }),
    ...extensionsLast.map(([product, { code }]) => connect({ product, regcode: code })),
  );
  return { bootcmd: [oncePerMachine("register", script)] };
}
