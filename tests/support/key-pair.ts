// Node reads certificates but can't make them, and unit tests have nothing else.
import { generateKeyPairSync, randomBytes, sign, X509Certificate } from "node:crypto";

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size =
    length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.from([tag, ...size, ...body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(0x06, Buffer.from(hex, "hex"));

const COMMON_NAME = oid("550403");
const ALTERNATIVE_NAMES = oid("551d11");
const ECDSA_WITH_SHA256 = sequence(oid("2a8648ce3d040302"));
const RSA_WITH_SHA256 = sequence(oid("2a864886f70d01010b"), der(0x05));
const VERSION_3 = der(0xa0, der(0x02, [2]));
const ECDSA_WITH_SHA1 = sequence(oid("2a8648ce3d0401"));

const time = (date) => der(0x18, new Date(date).toISOString().replaceAll(/[-:T]|\.\d+/g, ""));

/**
 * A new certificate and its key, as the settings take them. Without `rsaBits` it is ECDSA. It is self-signed, unless
 * it is signed `withSha1` by some CA.
 */
export function keyPair(
  names,
  rsaBits = 0,
  { starts = "2020-01-01", ends = "9999-12-31", namedCurve = "P-256", withSha1 = false } = {},
) {
  const { publicKey, privateKey } = rsaBits
    ? generateKeyPairSync("rsa", { modulusLength: rsaBits })
    : generateKeyPairSync("ec", { namedCurve });
  const algorithm = rsaBits ? RSA_WITH_SHA256 : withSha1 ? ECDSA_WITH_SHA1 : ECDSA_WITH_SHA256;
  const nameOf = (name) => sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, name))));
  const [subject, issuer] = [names[0], withSha1 ? "some CA" : names[0]].map(nameOf);
  const validity = sequence(time(starts), time(ends));
  const dnsNames = sequence(...names.map((name) => der(0x82, name)));
  const extensions = der(0xa3, sequence(sequence(ALTERNATIVE_NAMES, der(0x04, dnsNames))));
  const serial = der(0x02, [1], randomBytes(8));
  const spki = publicKey.export({ type: "spki", format: "der" });
  const content = sequence(VERSION_3, serial, algorithm, issuer, validity, subject, spki, extensions);
  const signed = sequence(
    content,
    algorithm,
    der(0x03, [0], sign(withSha1 ? "sha1" : "sha256", content, privateKey)),
  );
  return {
    certificate: `${new X509Certificate(signed)}`,
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}
