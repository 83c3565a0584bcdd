// Reads certificates and their keys, and puts them in the form that HAProxy takes.
import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { certificatesIn, pemBlocks } from "../model/pem";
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

/** The curves that TLS clients take, by OpenSSL's names. */
const CURVES = ["prime256v1", "secp384r1", "secp521r1"];

function weaknessOf({ asymmetricKeyDetails }: KeyObject): string | undefined {
  const { modulusLength = Infinity, namedCurve } = asymmetricKeyDetails ?? {};
  if (modulusLength < 2048) return "HAProxy's OpenSSL refuses it; use one of at least 2048 bits";
  if (!namedCurve || CURVES.includes(namedCurve)) return undefined;
  return `HAProxy or its clients refuse the curve ${namedCurve}; use P-256, P-384 or RSA`;
}

/** Asks OpenSSL at the security level that distributions give HAProxy. */
const isStrongEnough = (cert: string) =>
  attempt(() => createSecureContext({ cert, ciphers: "DEFAULT:@SECLEVEL=2" })) !== undefined;

export function readCertificate({ certificate, key }: CertificateWithKey): Certificate | Problem {
  const problem = (part: keyof CertificateWithKey, fix: string) => ({
    path: [part],
    fix,
    shownAs: "a secret",
  });
  const chain = certificatesIn(certificate);
  if (chain.length === 0) {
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
  const weakness = weaknessOf(privateKey);
  if (weakness) return problem("key", weakness);

  const leaf = chain.find((each) => each.checkPrivateKey(privateKey));
  if (!leaf) return problem("key", "it does not match the certificate; give the key that it was issued for");
  const ordered = [leaf, ...chain.filter((each) => each !== leaf)].map(String).join("");
  if (!isStrongEnough(ordered)) {
    const fix =
      "HAProxy's OpenSSL refuses it, as it or one of its CAs has a SHA-1 signature or a short key; have it issued anew";
    return problem("certificate", fix);
  }
  return { pem: ordered + keyPem, names: namesOf(leaf) };
}

export function detailsOf({ pem }: Certificate) {
  const { validFrom, validTo, publicKey } = new X509Certificate(pem);
  return { starts: new Date(validFrom), ends: new Date(validTo), keyType: publicKey.asymmetricKeyType };
}

/** For each certificate, by its key, those of its host names that another one of its key type holds for longer. */
export function renewedNames(all: Record<string, Certificate>): Record<string, string[]> {
  const dated = Object.entries(all).map(([key, each]) => ({ key, names: each.names, ...detailsOf(each) }));
  const latest = new Map<string, Date>();
  for (const { names, ends, keyType } of dated.toSorted((one, other) => +one.ends - +other.ends)) {
    for (const name of names) latest.set(`${keyType} ${name}`, ends);
  }
  const renewed = dated.map(({ key, names, ends, keyType }) => [
    key,
    names.filter((name) => ends < (latest.get(`${keyType} ${name}`) ?? ends)),
  ]);
  return Object.fromEntries(renewed);
}

/**
 * HAProxy serves a host with the first file that holds its name. So a certificate that has been renewed gets a file
 * name that sorts after the others, and the later the sooner it ends.
 */
export function renewalsFirst(all: Record<string, Certificate>): Record<string, Certificate> {
  const renewed = renewedNames(all);
  const LAST_DATE = Date.UTC(10_000, 0);
  const named = Object.entries(all).map(([key, each]) => {
    const rank = `${LAST_DATE - +detailsOf(each).ends}`.padStart(15, "0");
    return [renewed[key]?.length ? `~-${rank}-${key}` : key, each];
  });
  return Object.fromEntries(named);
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
