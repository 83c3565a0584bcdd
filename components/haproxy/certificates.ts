// Reads certificates and their keys, and puts them in the form that HAProxy takes.
import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import type { Problem } from "../validation/problems";

export interface CertificateWithKey {
  certificate: string;
  key: string;
}

export interface Certificate {
  /** As HAProxy reads it: the certificate, its intermediates, then the key. */
  pem: string;
  /** The host names that the certificate covers, in lower case and with wildcards. */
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

/** Reads pairs that have passed `certificateProblems`, and throws on any other. */
export function readCertificates(pairs: Record<string, CertificateWithKey>): Record<string, Certificate> {
  const read = Object.entries(pairs).map(([name, pair]) => {
    const certificate = readCertificate(pair);
    if ("fix" in certificate) throw new Error(`The certificate ${name} can't be used: ${certificate.fix}`);
    return [name, certificate] as const;
  });
  return Object.fromEntries(read);
}
