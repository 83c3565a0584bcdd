import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { field, label } from "../../validation/fields";
import { ANY_HOST, type RouteSettings } from "./routes";
import { input } from "../../validation/inputs";
import type { Problem } from "../../validation/problems";
import { named, secretSection } from "../../validation/shapes";

const LONGEST_PEM = 65_536;
const isPem = (text = "") => text.includes("-----BEGIN ");

function readPem(path: string): string | undefined {
  const file = statSync(path);
  const text = file.isFile() && file.size <= LONGEST_PEM ? readFileSync(path, "utf8") : undefined;
  return isPem(text) ? text : undefined;
}

/** A path will do, since Pulumi can't start a program whose settings pass 128 KiB, as forty certificates may. */
const pem = input(
  field(
    "give PEM text, which starts with -----BEGIN, or the path of a readable PEM file, from the program's folder",
    (text) => (isPem(text) ? text : attempt(() => readPem(text)?.trim().replaceAll("\r\n", "\n"))),
    { secret: true, longest: LONGEST_PEM },
  ),
);

export const certificates = named(
  label,
  secretSection({
    certificate: pem,
    key: pem,
  }),
  1000,
);

export interface CertificateWithKey {
  certificate: string;
  key: string;
}

export interface Certificate {
  /** As HAProxy reads it: the certificate, its intermediates, then the key. */
  pem: string;
  /** In lower case, wildcards included. */
  names: string[];
}

/** PEM blocks in their standard form, also from text that was indented, folded or escaped on its way here. */
function pemBlocks(text: string, kind: RegExp): string[] {
  const blocks = text
    .replaceAll(/\\[rn]/g, "\n")
    .matchAll(/-----BEGIN ([A-Z ]+)-----([^-]*)-----END \1-----/g);
  return [...blocks]
    .filter(([, type = ""]) => kind.test(type))
    .map(([, type, body = ""]) => {
      const lines = body.replaceAll(/\s/g, "").match(/.{1,64}/g) ?? [];
      return [`-----BEGIN ${type}-----`, ...lines, `-----END ${type}-----\n`].join("\n");
    });
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function namesOf({ subject = "", subjectAltName = "" }: X509Certificate): string[] {
  const alternatives = [...subjectAltName.matchAll(/(?:^|, )(?:DNS|IP Address):([^,]+)/g)];
  const found = alternatives.length > 0 ? alternatives : [...subject.matchAll(/^CN=(.+)$/gm)];
  return found.map(([, name = ""]) => name.toLowerCase());
}

function isWeak({ asymmetricKeyDetails }: KeyObject): boolean {
  return (asymmetricKeyDetails?.modulusLength ?? Infinity) < 2048;
}

export function readCertificate({ certificate, key }: CertificateWithKey): Certificate | Problem {
  const problem = (part: keyof CertificateWithKey, fix: string) => ({
    path: [part],
    fix,
    shownAs: "a secret",
  });
  const chain = attempt(() => pemBlocks(certificate, /^CERTIFICATE$/).map((pem) => new X509Certificate(pem)));
  if (!chain?.length) {
    return problem(
      "certificate",
      "give the file's text, from -----BEGIN CERTIFICATE----- to its last END line",
    );
  }
  if (key.includes("ENCRYPTED")) {
    return problem("key", "it has a passphrase, which HAProxy can't ask for; remove it with `openssl pkey`");
  }
  const [keyPem = ""] = pemBlocks(key, /PRIVATE KEY$/);
  const privateKey = attempt(() => createPrivateKey(keyPem));
  if (!privateKey)
    return problem("key", "give the file's text, from -----BEGIN PRIVATE KEY----- to its END line");
  if (isWeak(privateKey))
    return problem("key", "HAProxy's OpenSSL refuses it; use one of at least 2048 bits");

  const leaf = chain.find((each) => each.checkPrivateKey(privateKey));
  if (!leaf) return problem("key", "it does not match the certificate; give the key that it was issued for");
  const ordered = [leaf, ...chain.filter((each) => each !== leaf)];
  return { pem: ordered.map(String).join("") + keyPem, names: namesOf(leaf) };
}

/** For pairs that have been checked. */
export function readCertificates(pairs: Record<string, CertificateWithKey>): Record<string, Certificate> {
  const read = Object.entries(pairs).map(([name, pair]) => {
    const certificate = readCertificate(pair);
    if ("fix" in certificate) throw new Error(`The certificate ${name} can't be used: ${certificate.fix}`);
    return [name, certificate] as const;
  });
  return Object.fromEntries(read);
}

type RouteTls = Pick<RouteSettings, "host" | "tls" | "redirectToHttps">;

/** The hosts that get a certificate from the stack's CA. */
export function generatedHosts(routes: RouteTls[]): string[] {
  return [...new Set(routes.filter(({ tls }) => tls === "generate").map(({ host }) => host))];
}

/** Gives the test of whether a host has a certificate: one of `given`, or one that the routes generate. */
export function coverage(given: Certificate[], routes: RouteTls[]): (host: string) => boolean {
  const names = new Set([...given.flatMap(({ names }) => names), ...generatedHosts(routes)]);
  return (host) =>
    host === ANY_HOST ? names.size > 0 : names.has(host) || names.has(host.replace(/^[^.]+/, "*"));
}

/** Paths are relative to the section that holds both. Outputs are passed over: ask again once they arrive. */
export function* certificateProblems(ingress: {
  certificates: Record<string, Record<keyof CertificateWithKey, unknown>>;
  routes: RouteTls[];
}): Iterable<Problem> {
  const valid: Certificate[] = [];
  for (const [name, { certificate, key }] of Object.entries(ingress.certificates)) {
    if (typeof certificate !== "string" || typeof key !== "string") continue;
    const read = readCertificate({ certificate, key });
    if ("fix" in read) yield { ...read, path: ["certificates", name, ...read.path] };
    else valid.push(read);
  }
  if (valid.length < Object.keys(ingress.certificates).length) return;

  const covers = coverage(valid, ingress.routes);
  for (const [i, { host, tls, redirectToHttps }] of ingress.routes.entries()) {
    if ((tls === "terminate" || (!tls && redirectToHttps)) && !covers(host)) {
      yield {
        path: ["routes", i, tls ? "tls" : "redirectToHttps"],
        fix: `none of \`certificates\` covers ${host}; add one, or write \`tls: generate\` for the stack's own CA`,
        restsOn: [["certificates"]],
      };
    }
  }
}
