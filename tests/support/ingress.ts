// Ingress settings and plans, without Pulumi.
import { execFileSync } from "node:child_process";
import { encrypt } from "unixcrypt";
import { check } from "../../components/spec/check";
import { ingress } from "../../components/spec/ingress";
import { readCertificates } from "../../components/spec/ingress-certificates";
import { trafficProblems } from "../../components/spec/ingress-rules";

export const PASSWORD = "for-the-page";
const statisticsPasswordHash = encrypt(PASSWORD, "$6$salt");

/** A new self-signed certificate and its key, as the settings take them. */
export function keyPair(names, algorithm = "ec -pkeyopt ec_paramgen_curve:P-256") {
  const alternatives = `subjectAltName=${names.map((name) => `DNS:${name}`)}`;
  const request = `req -x509 -nodes -keyout - -subj /CN=${names[0]} -addext ${alternatives} -newkey ${algorithm}`;
  const pem = execFileSync("openssl", request.split(" "), { encoding: "utf8", stdio: "pipe" });
  const [key, certificate] = pem.split(/(?=-----BEGIN CERTIFICATE)/);
  return { certificate, key };
}

/** The plan for `given`, which is checked as a user's settings are. */
export function ingressPlan(given, site = {}) {
  const { groups = {} } = site;
  const settings = check("ingress", ingress, given, (all) => trafficProblems(all, Object.keys(groups)));
  const { routes, certificates, raw } = settings;
  const traffic = { routes, raw, certificates: readCertificates(certificates), generated: {} };
  return { groups, peers: [], insideCidrs: [], statisticsPasswordHash, ...traffic, ...site };
}
