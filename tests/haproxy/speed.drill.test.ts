// HAProxy's processor time for each request, on the stack's files and on the plainest file that does the same job.
// docs/performance.md has the method.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { renderHaproxy } from "../../components/haproxy/config";
import { eventually } from "../support/eventually";
import { atMost, figure, median } from "../support/figures";
import { ingressPlan } from "../support/ingress";
import { keyPair } from "../support/key-pair";
import { Lan } from "../support/lan";
import { succeed } from "../support/stack";

const ROUNDS = 30;
const SERVER = "10.99.3.1";
const { certificate, key } = keyPair(["*.sites.test"]);
const folder = mkdtempSync(join(tmpdir(), "kube-foundation-speed-"));
const hostsOf = (count) => Array.from({ length: count }, (_, i) => `site-${i}.sites.test`);

const TIMEOUTS = "timeout connect 1s\n  timeout client 60s\n  timeout server 60s";

const plain = {
  "haproxy.cfg": `global
  log stdout format short daemon
  maxconn 1000
defaults
  mode http
  log global
  ${TIMEOUTS}
frontend web
  bind :80
  bind :443 ssl crt ${folder}/plain/sites.pem alpn h2,http/1.1
  option httplog
  http-request set-header x-forwarded-for %[src]
  http-request set-header x-real-ip %[src]
  http-request set-header x-forwarded-proto %[ssl_fc,iif(https,http)]
  use_backend %[req.hdr(host),lower,map(${folder}/plain/hosts.map)]
backend workers
  server workers-1 ${SERVER}:8001 check
`,
  "hosts.map": hostsOf(100)
    .map((host) => `${host} workers\n`)
    .join(""),
  "sites.pem": certificate + key,
};

function ours(count, ...more) {
  const route = { group: "workers", port: 8001, redirectToHttps: false };
  const routes = [...hostsOf(count), ...more].map((each) => ({
    ...route,
    ...(each.host ? each : { host: each }),
  }));
  const groups = { workers: [{ name: "workers-1", address: SERVER }] };
  const machine = { name: "balancer-1", address: "10.99.0.1" };
  const certificates = { sites: { certificate, key } };
  const ingress = ingressPlan({ routes, certificates }, { groups, peers: [machine] });
  return renderHaproxy({ ...machine, listeners: [], ingress });
}

/** Shows what it costs to keep a copy of each request, with which HAProxy can try another server. */
function withoutResending(files) {
  const rules = /.*(retry-on|disable-l7-retry).*\n/g;
  expect(files["haproxy.cfg"]).toMatch(rules);
  return { ...files, "haproxy.cfg": files["haproxy.cfg"].replace(rules, "") };
}

/** wrk's script, which asks the hosts in turn with a browser's headers. */
const browser = (count) => `local requests, turn = {}, 0
function init()
  for i = 1, ${count} do
    requests[i] = wrk.format("GET", "/shop/items/" .. i .. "?page=2", {
      Host = "site-" .. (i - 1) .. ".sites.test",
      ["User-Agent"] = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
      Accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
      ["Accept-Language"] = "en-US,en;q=0.5",
      ["Accept-Encoding"] = "gzip, deflate, br",
      Cookie = "session=0123456789abcdef0123456789abcdef",
    })
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end`;

let lan, client;

/** Starts HAProxy with one thread on a machine of its own, with its log going nowhere. */
async function start(name, address, files, hosts = 100) {
  for (const [path, text] of Object.entries({ ...files, "browser.lua": browser(hosts) })) {
    mkdirSync(dirname(join(folder, name, path)), { recursive: true });
    writeFileSync(join(folder, name, path), text.replace(/^global\n/m, "$&  nbthread 1\n"));
  }
  const config = join(folder, name, "haproxy.cfg");
  await succeed(["haproxy", "-c", "-f", config]);
  const haproxy = ["sh", "-c", 'exec haproxy -db -f "$0" >/dev/null', config];
  const { pid } = lan.start([...(await lan.machine(name, address)), ...haproxy]);
  return { name, address, pid };
}

const nanosecondsOf = (pid) =>
  readdirSync(`/proc/${pid}/task`)
    .map((thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8")))
    .reduce((sum, each) => sum + each);

async function microsecondsEach({ name, address, pid }, scheme) {
  const before = nanosecondsOf(pid);
  const options = ["-t1", "-c32", "-d1", "--timeout", "30", "-s", join(folder, name, "browser.lua")];
  const report = await succeed([...client, "wrk", ...options, `${scheme}://${address}/`]);
  expect(report).not.toMatch(/Non-2xx|Socket errors/);
  return (nanosecondsOf(pid) - before) / 1000 / /(\d+) requests in/.exec(report)[1];
}

let peers;
beforeAll(async () => {
  await succeed(["sh", "-c", "command -v wrk || apt-get -qq install wrk"]);
  lan = await Lan.create();
  client = await lan.machine("client", "10.99.1.1");
  const page = 'bind :8001\n  http-request return status 200 content-type text/plain string "a page"';
  await start("server", SERVER, {
    "haproxy.cfg": `global\n  maxconn 1000\nfrontend page\n  mode http\n  timeout client 60s\n  ${page}\n`,
  });
  const restricted = { host: "admin.sites.test", allowedCidrs: ["192.0.2.0/24"] };
  peers = [
    await start("plain", "10.99.0.1", plain),
    await start("hundred", "10.99.0.2", ours(100)),
    await start("thousand", "10.99.0.3", ours(1000), 1000),
    await start("guarded", "10.99.0.4", ours(100, restricted)),
    await start("once", "10.99.0.5", withoutResending(ours(100))),
  ];
  for (const peer of peers) await eventually(() => microsecondsEach(peer, "http"), 10);
});
afterAll(async () => {
  await lan.remove();
  rmSync(folder, { recursive: true });
});

test.each(["http", "https"])("%s", async (scheme) => {
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const round = {};
    for (const peer of peers) round[peer.name] = await microsecondsEach(peer, scheme);
    rounds.push(round);
  }
  for (const [title, name, other, goal] of [
    ["100 routes, beside the plain file", "hundred", "plain", 1.15],
    ["1,000 routes, beside the plain file", "thousand", "plain", 1.15],
    ["1,000 routes, beside 100", "thousand", "hundred"],
    ["100 routes and one with an allow-list, beside the plain file", "guarded", "plain", 1.15],
    ["100 routes without resending, beside the plain file", "once", "plain"],
  ]) {
    const ratio = median(rounds.map((round) => round[name] / round[other]));
    const perSecond = Math.round(1e6 / median(rounds.map((round) => round[name])));
    const result = `${ratio.toFixed(2)}: ${perSecond} requests a second for each core`;
    figure(`${scheme}: ${title}`, result, goal && atMost(goal, ratio));
  }
});
