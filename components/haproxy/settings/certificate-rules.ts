// Which routes have a certificate, and which need one.
import type { z } from "zod";
import { type CheckedInput, ifKnown, isOutput } from "../../validation/inputs";
import type { Problem } from "../../validation/problems";
import { type Certificate, type CertificateWithKey, readCertificate } from "../certificates";
import type { certificates } from "./certificates";
import { ANY_HOST, type RouteSettings } from "./routes";

type RouteTls = Pick<RouteSettings, "host" | "tls" | "redirectToHttps">;

/** The hosts that get a certificate from the stack's CA. */
export function generatedHosts(routes: RouteTls[]): string[] {
  return [...new Set(routes.filter(({ tls }) => tls === "generate").map(({ host }) => host))];
}

/** Returns a function that says whether a host has a certificate: one of `given`, or one that the routes generate. */
export function coverage(given: Certificate[], routes: RouteTls[]): (host: string) => boolean {
  const names = new Set([...given.flatMap(({ names }) => names), ...generatedHosts(routes)]);
  return (host) =>
    host === ANY_HOST ? names.size > 0 : names.has(host) || names.has(host.replace(/^[^.]+/, "*"));
}

type Certificates = CheckedInput<z.output<typeof certificates>>;

/** The certificates of which both halves have arrived, with their names. */
export function knownPairs(all: Certificates): [string, CertificateWithKey][] {
  return Object.entries(ifKnown(all) ?? {}).flatMap(([name, pair]) => {
    const { certificate, key } = ifKnown(pair) ?? {};
    return typeof certificate === "string" && typeof key === "string" ? [[name, { certificate, key }]] : [];
  });
}

/** The problems' paths start inside `ingress`. Outputs are skipped, so the caller checks again once they are known. */
export function* certificateProblems(ingress: {
  certificates: Certificates;
  routes: RouteTls[];
}): Iterable<Problem> {
  const valid: Certificate[] = [];
  for (const [name, pair] of knownPairs(ingress.certificates)) {
    const read = readCertificate(pair);
    if ("fix" in read) yield { ...read, path: ["certificates", name, ...read.path] };
    else valid.push(read);
  }
  if (isOutput(ingress.certificates) || valid.length < Object.keys(ingress.certificates).length) return;

  const covers = coverage(valid, ingress.routes);
  for (const [i, { host, tls, redirectToHttps }] of ingress.routes.entries()) {
    if ((tls === "terminate" || (!tls && ifKnown(redirectToHttps))) && !covers(host)) {
      yield {
        path: ["routes", i, tls ? "tls" : "redirectToHttps"],
        fix: `none of \`certificates\` covers ${host}; add one, or write \`tls: generate\` for the stack's own CA`,
        restsOn: [["certificates"]],
      };
    }
  }
}
