// Which routes have a certificate, and which need one.
import type { z } from "zod";
import { type CheckedInput, ifKnown, isOutput } from "../../validation/inputs";
import { someOf } from "../../model/wording";
import type { Problem } from "../../validation/problems";
import {
  type Certificate,
  type CertificateWithKey,
  detailsOf,
  readCertificate,
  readCertificates,
  renewedNames,
} from "../certificates";
import type { certificates } from "./certificates";
import { ANY_HOST, numberedRoutes, oneForEachHost, type RouteSettings, wildcardOver } from "./routes";

type RouteTls = Pick<RouteSettings, "host" | "hosts" | "tls" | "redirectToHttps">;

/** The hosts that get a certificate from the stack's CA. */
export function generatedHosts(routes: RouteTls[]): string[] {
  return [...new Set(routes.filter(({ tls }) => tls === "generate").map(({ host }) => host))];
}

/** Returns a function that says whether a host has a certificate: one of `given`, or one that the routes generate. */
export function coverage(given: Certificate[], routes: RouteTls[]): (host: string) => boolean {
  const names = new Set([...given.flatMap(({ names }) => names), ...generatedHosts(routes)]);
  return (host) => (host === ANY_HOST ? names.size > 0 : names.has(host) || names.has(wildcardOver(host)));
}

type Certificates = CheckedInput<z.output<typeof certificates>>;

/** The certificates of which both halves have arrived, with their names. */
function knownPairs(all: Certificates): [string, CertificateWithKey][] {
  return Object.entries(ifKnown(all) ?? {}).flatMap(([name, pair]) => {
    const { certificate, key } = ifKnown(pair) ?? {};
    return typeof certificate === "string" && typeof key === "string" ? [[name, { certificate, key }]] : [];
  });
}

interface TlsSettings {
  certificates: Certificates;
  routes: RouteTls[];
}

/** The problems' paths start inside `ingress`. Outputs are skipped, so the caller checks again once they are known. */
export function* certificateProblems({ certificates, routes }: TlsSettings): Iterable<Problem> {
  const valid: Record<string, Certificate> = {};
  for (const [name, pair] of knownPairs(certificates)) {
    const read = readCertificate(pair);
    if ("fix" in read) yield { ...read, path: ["certificates", name, ...read.path] };
    else valid[name] = read;
  }
  if (isOutput(certificates) || Object.keys(valid).length < Object.keys(certificates).length) return;
  yield* dateProblems(valid);
  yield* coverageProblems(valid, routes);
}

const HOUR = 3_600_000;
const dayOf = (date: Date) => date.toISOString().slice(0, 10);

/** The certificates that HAProxy would serve: all but those that have been renewed for each of their names. */
function served(all: Record<string, Certificate>) {
  const renewed = renewedNames(all);
  return Object.entries(all)
    .filter(([key, { names }]) => names.length === 0 || renewed[key]?.length !== names.length)
    .map(([key, each]) => ({ key, names: each.names, ...detailsOf(each) }));
}

function* dateProblems(all: Record<string, Certificate>): Iterable<Problem> {
  for (const { key, names, starts, ends } of served(all)) {
    const path = ["certificates", key, "certificate"];
    const shownAs = `a certificate for ${someOf(names)}`;
    if (+ends < Date.now())
      yield { path, shownAs, fix: `it expired on ${dayOf(ends)}; renew it, or remove it` };
    // The hour allows for a clock that is behind the CA's.
    if (+starts > Date.now() + HOUR) {
      yield { path, shownAs, fix: `it is not valid until ${dayOf(starts)}; add it once it is` };
    }
  }
}

/** The routes that serve plain HTTP only because no certificate covers them. */
function plainByDefault(given: Record<string, Certificate>, routes: RouteTls[]): RouteTls[] {
  const covers = coverage(Object.values(given), routes);
  const passedThrough = new Set(routes.filter(({ tls }) => tls === "passthrough").map(({ host }) => host));
  return routes.filter(({ host, tls }) => !tls && !covers(host) && !passedThrough.has(host));
}

/** The certificates that no route with a host name of its own uses. */
function unused(given: Record<string, Certificate>, routes: RouteTls[]) {
  const ended = routes.filter(({ tls }) => tls === undefined || tls === "terminate");
  const wanted = new Set(ended.flatMap(({ host }) => [host, wildcardOver(host)]));
  return Object.entries(given).filter(([, { names }]) => !names.some((name) => wanted.has(name)));
}

const hostsOf = (routes: RouteTls[]) => someOf([...new Set(routes.map(({ host }) => host))]);

function* coverageProblems(given: Record<string, Certificate>, listed: RouteTls[]): Iterable<Problem> {
  const routes = oneForEachHost(listed);
  const covers = coverage(Object.values(given), routes);
  for (const [i, { host, tls, redirectToHttps }] of numberedRoutes(listed)) {
    if ((tls === "terminate" || (!tls && ifKnown(redirectToHttps))) && !covers(host)) {
      const fix = `none of \`certificates\` covers ${host}; add one, or write \`tls: generate\` for the stack's own CA`;
      yield { path: ["routes", i, tls ? "tls" : "redirectToHttps"], fix, restsOn: [["certificates"]] };
    }
  }
  // Together, these two are what a certificate for the wrong name looks like.
  const plain = plainByDefault(given, routes);
  for (const [key, { names }] of plain.length > 0 ? unused(given, routes) : []) {
    const fix =
      `it covers no route, and ${hostsOf(plain)} would be served without TLS; give a certificate for the right ` +
      "name, or write `tls: none` on each route that is to serve plain HTTP";
    yield { path: ["certificates", key], shownAs: `for ${someOf(names)}`, fix, restsOn: [["routes"]] };
  }
}

const WARNING_DAYS = 14;

/** For certificates that have passed `certificateProblems`. */
export function* certificateWarnings({ certificates, ...ingress }: TlsSettings): Iterable<string> {
  const routes = oneForEachHost(ingress.routes);
  const pairs = knownPairs(certificates);
  // `check` can't read an encrypted certificate, which may cover any route.
  if (pairs.length !== Object.keys(certificates).length) return;
  const given = readCertificates(Object.fromEntries(pairs));
  const plain = plainByDefault(given, routes);
  if (plain.length > 0 && Object.keys(given).length > 0) {
    yield `ingress.certificates do not cover ${hostsOf(plain)}, so those routes have no TLS. If you mean that, give them \`tls: none\`.`;
  }
  const hasDefaultRoute = routes.some(({ host, tls }) => host === ANY_HOST && tls !== "none");
  for (const [key, { names }] of hasDefaultRoute ? [] : unused(given, routes)) {
    yield `ingress.certificates.${key} is for ${someOf(names)}, and covers no route.`;
  }
  for (const { key, ends } of served(given)) {
    if (+ends > Date.now() + WARNING_DAYS * 24 * HOUR) continue;
    yield `ingress.certificates.${key} expires on ${dayOf(ends)}. From then on, no run passes until you renew or remove it.`;
  }
}
