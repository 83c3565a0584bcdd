// A stack's settings in words, for the state and the summary of a preview.
import type { X509Certificate } from "node:crypto";
import { type CertificateWithKey, readCertificates } from "../haproxy/certificates";
import { type Route, tlsOf } from "../haproxy/ingress-plan";
import { oneForEachHost } from "../haproxy/settings/routes";
import { certificatesIn } from "../model/pem";
import { describeKey } from "../model/public-key";
import { Concealed, routeName, type SettingEntries } from "../model/setting-entries";
import { describeRule, type FirewallRule } from "../model/traffic";
import type { Settings } from "../settings/settings";
import { ifKnown, isOutput } from "../validation/inputs";
import type { Path } from "../validation/problems";
import { isMap } from "../validation/shapes";
import { mayHoldSecret } from "./secrets";

function describeCertificate(certificate: X509Certificate): string {
  const { subject = "", subjectAltName, validTo, fingerprint256 } = certificate;
  const names = subjectAltName?.replaceAll(/DNS:|IP Address:/g, "") ?? subject.replaceAll("\n", ", ");
  const day = new Date(validTo).toISOString().slice(0, 10);
  return `valid until ${day}, SHA-256 ${fingerprint256.slice(0, 11)}…, for ${names}`;
}

const withCaInWords = ({ caCertificate, ...rest }: { caCertificate?: unknown }) => ({
  ...rest,
  caCertificate:
    typeof caCertificate === "string"
      ? certificatesIn(caCertificate).map(describeCertificate)
      : caCertificate,
});

const withRulesInWords = <Owner extends { rules: FirewallRule[] }>(owner: Owner) => ({
  ...owner,
  rules: owner.rules.map(describeRule),
});

const mapValues = <T>(map: Record<string, T>, change: (value: T) => unknown) =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));

function groupInWords({ labels, networks, ...group }: Settings["nodeGroups"][string]) {
  return {
    ...withRulesInWords(group),
    labels: isOutput(labels) ? labels : Object.entries(labels).map(([key, value]) => `${key}=${value}`),
    networks: mapValues(networks, withRulesInWords),
  };
}

/** A certificate's names and dates are public, as every client is sent them. */
function ingressInWords(ingress: NonNullable<Settings["ingress"]>) {
  const pairs = ingress.certificates as Record<string, CertificateWithKey>;
  const certificates = Object.entries(readCertificates(pairs));
  const routes = oneForEachHost(ingress.routes as Route[]);
  const resolvedTls = tlsOf(
    certificates.map(([, certificate]) => certificate),
    routes,
  );
  const entries: SettingEntries = {};
  for (const [name, { pem }] of certificates) {
    const [leaf] = certificatesIn(pem).map(describeCertificate);
    entries[`ingress.certificates.${name}`] = `${leaf}`;
    entries[`ingress.certificates.${name}.pem`] = new Concealed(pem);
  }
  const named = routes.map(({ host, path, serverTls, ...route }) => [
    routeName({ host, path, ...route }),
    { ...route, tls: resolvedTls({ host, ...route }), serverTls: serverTls && withCaInWords(serverTls) },
  ]);
  return { entries, rest: { ...ingress, certificates: undefined, routes: Object.fromEntries(named) } };
}

/** The maps whose keys may hold dots. Their keys are written in brackets. */
const BRACKETED = ["ingress.routes", "api.ports", "rangeDescriptions"];

/** `encrypted` says where the stack file has encrypted values. */
export function settingEntries(settings: Settings, encrypted: Path[]): SettingEntries {
  const { sshKeys, machines, network, api, dns } = settings;
  const ingress = settings.ingress && ingressInWords(settings.ingress);
  const authorities = ifKnown(machines.caCertificates)?.flatMap((text) => certificatesIn(`${text}`)) ?? [];
  const entries: SettingEntries = {
    ...ingress?.entries,
    "machines.caCertificates": authorities.map(describeCertificate),
  };

  const add = (value: unknown, path: Path, name: string) => {
    if (value === undefined) return;
    if (isMap(value)) {
      for (const [key, inner] of Object.entries(value)) {
        add(
          inner,
          [...path, key],
          BRACKETED.includes(name) ? `${name}[${key}]` : name ? `${name}.${key}` : key,
        );
      }
    } else if (Array.isArray(value) && value.length === 0) entries[name] = [];
    else if ([value].flat().some(isOutput) || mayHoldSecret(path, encrypted))
      entries[name] = new Concealed(value);
    else entries[name] = Array.isArray(value) ? value.map(String) : `${value}`;
  };
  const inWords = {
    ...settings,
    sshKeys: ifKnown(sshKeys)?.map(describeKey) ?? sshKeys,
    machines: { ...machines, caCertificates: undefined },
    network: withRulesInWords(network),
    nodeGroups: mapValues(settings.nodeGroups, groupInWords),
    cloudProvider: settings.cloudProvider && withCaInWords(settings.cloudProvider),
    api: { ...api, ports: Object.fromEntries(api.ports.map((each) => [each.port, each])) },
    dns: dns && {
      ...dns,
      records: dns.records.map(({ name, value = "the ingress" }) => `${name} to ${value}`),
    },
    ingress: ingress?.rest,
  };
  add(inWords, [], "");
  return entries;
}
