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
const ALWAYS = sequence(der(0x17, "200101000000Z"), der(0x18, "99991231235959Z"));

/** A new self-signed certificate and its key, as the settings take them. Without `rsaBits` it is ECDSA. */
export function keyPair(names, rsaBits = 0) {
  const { publicKey, privateKey } = rsaBits
    ? generateKeyPairSync("rsa", { modulusLength: rsaBits })
    : generateKeyPairSync("ec", { namedCurve: "P-256" });
  const algorithm = rsaBits ? RSA_WITH_SHA256 : ECDSA_WITH_SHA256;
  const subject = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, names[0]))));
  const dnsNames = sequence(...names.map((name) => der(0x82, name)));
  const extensions = der(0xa3, sequence(sequence(ALTERNATIVE_NAMES, der(0x04, dnsNames))));
  const serial = der(0x02, [1], randomBytes(8));
  const spki = publicKey.export({ type: "spki", format: "der" });
  const content = sequence(VERSION_3, serial, algorithm, subject, ALWAYS, subject, spki, extensions);
  const signed = sequence(content, algorithm, der(0x03, [0], sign("sha256", content, privateKey)));
  return {
    certificate: `${new X509Certificate(signed)}`,
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}
