import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { label, secret } from "./fields";
import { ANY_HOST, type RouteSettings } from "./ingress-routes";
import type { Problem } from "./problems";
import { named, secretSection } from "./shapes";

export const certificates = named(
  label,
  secretSection({
    /** The certificate and its intermediates, in PEM. A secret, as such files often hold the key too. */
    certificate: secret("the certificate in PEM"),
    /** Its private key in PEM, without a passphrase. A secret. */
    key: secret("the private key in PEM"),
  }),
  1000,
);

export interface KeyPair {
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

export function readCertificate({ certificate, key }: KeyPair): Certificate | Problem {
  const problem = (part: keyof KeyPair, fix: string) => ({ path: [part], fix, shownAs: "a secret" });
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
export function readCertificates(pairs: Record<string, KeyPair>): Record<string, Certificate> {
  const read = Object.entries(pairs).map(([name, pair]) => {
    const certificate = readCertificate(pair);
    if ("fix" in certificate) throw new Error(`The certificate ${name} can't be used: ${certificate.fix}`);
    return [name, certificate] as const;
  });
  return Object.fromEntries(read);
}

/** Gives the test of whether these certificates can serve a route's host. */
export function coverage(all: Certificate[]): (host: string) => boolean {
  const names = new Set(all.flatMap((certificate) => certificate.names));
  return (host) =>
    host === ANY_HOST ? all.length > 0 : names.has(host) || names.has(host.replace(/^[^.]+/, "*"));
}

/** Paths are relative to the section that holds both. Outputs are passed over: ask again once they arrive. */
export function* certificateProblems(ingress: {
  certificates: Record<string, Record<keyof KeyPair, unknown>>;
  routes: Pick<RouteSettings, "host" | "tls" | "redirectToHttps">[];
}): Iterable<Problem> {
  const valid: Certificate[] = [];
  for (const [name, { certificate, key }] of Object.entries(ingress.certificates)) {
    if (typeof certificate !== "string" || typeof key !== "string") continue;
    const read = readCertificate({ certificate, key });
    if ("fix" in read) yield { ...read, path: ["certificates", name, ...read.path] };
    else valid.push(read);
  }
  if (valid.length < Object.keys(ingress.certificates).length) return;

  const covers = coverage(valid);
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
