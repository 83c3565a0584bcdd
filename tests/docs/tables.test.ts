// The tables of docs/openstack.md are not generated, so these tests hold them to the code's own.
import { cnis } from "../../components/model/cni";
import { distributions } from "../../components/model/distributions";
import { textOf } from "../support/manual";

/** The rows of the table whose first column is `key`, by each name in a row's first cell. */
function tableOf(key) {
  const [table] = textOf("docs/openstack.md").match(new RegExp(`^\\| \`${key}\` .*\\n(\\|.*\\n)+`, "m"));
  const rows = table.trim().split("\n").slice(2);
  return Object.fromEntries(
    rows.flatMap((row) => {
      const [names, ...cells] = row.split("|").slice(1, -1);
      return names.match(/[\w-]+/g).map((name) => [name, cells.map((cell) => cell.trim())]);
    }),
  );
}

const mapValues = (map, change) =>
  Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(value)]));
const numbersIn = (cell) => (cell.match(/\d+/g) ?? []).map(Number);

test("the table of distributions has each one's ports and health check", () => {
  const written = mapValues(tableOf("distribution"), ([open, inside, check]) => ({
    open: numbersIn(open.replace(", and 4000 with `debug`", "")),
    inside: numbersIn(inside),
    check: { "HTTPS `/readyz`": "readyz", TCP: "tcp" }[check],
  }));
  expect(written).toEqual(
    mapValues(distributions, ({ publicPorts, ingressPorts, insidePorts, healthCheck }) => ({
      open: [...publicPorts, ...ingressPorts],
      inside: insidePorts,
      check: healthCheck,
    })),
  );
});

test("the table of CNIs has each one's traffic and overhead", () => {
  const trafficIn = (part) =>
    numbersIn(part).map((number) =>
      part.startsWith("IP protocol") ? `${number}` : `${part.slice(0, 3).toLowerCase()} ${number}`,
    );
  const written = mapValues(tableOf("cni"), ([traffic, overhead]) => ({
    traffic: traffic.split(", ").flatMap(trafficIn).sort(),
    overhead: Number(overhead),
  }));
  expect(written).toEqual(
    mapValues(cnis, ({ betweenNodes, overhead }) => ({
      // The page names ICMP once, for all of them.
      traffic: betweenNodes
        .filter(({ protocol }) => protocol !== "icmp")
        .map(({ protocol, ports }) => (ports ? `${protocol} ${ports}` : protocol))
        .sort(),
      overhead,
    })),
  );
});
