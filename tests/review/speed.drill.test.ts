// The processor time of a summary, as the number of firewall rules grows. Every rule changes, which is the worst case.
import { review } from "../../components/review";
import { create, openstack, remove, same, state } from "../support/digest";
import { atMost, figure, median } from "../support/figures";

const group = state(openstack("networking", "SecGroup"), "nodes", { name: "prod-all-nodes" });

function rules(count, prefix) {
  return Array.from({ length: count }, (_, i) => {
    const [port, remoteIpPrefix] = [
      10_000 + (i % 200),
      `100.${Math.floor(i / 51_200)}.${Math.floor(i / 200) % 256}.0/${prefix}`,
    ];
    const inputs = {
      direction: "ingress",
      protocol: "tcp",
      portRangeMin: port,
      portRangeMax: port,
      remoteIpPrefix,
    };
    return state(openstack("networking", "SecGroupRule"), `tcp-${port}-from-${remoteIpPrefix}`, {
      ...inputs,
      securityGroupId: group.id,
    });
  });
}

function secondsFor(steps) {
  const start = process.cpuUsage();
  const { text } = review({ steps: [same(group), ...steps] }, { stack: "prod", secrets: [] });
  const { user, system } = process.cpuUsage(start);
  expect(text).toContain("## 🟢 Safe");
  return (user + system) / 1e6;
}

test.each([
  ["one rule is added", (count) => rules(count, 24).map((rule, i) => (i === 0 ? create(rule) : same(rule)))],
  ["every range is narrowed", (count) => [...rules(count, 24).map(remove), ...rules(count, 25).map(create)]],
])("%s", (title, stepsFor) => {
  secondsFor(stepsFor(800));
  const [small, large] = [8000, 80_000]
    .map(stepsFor)
    .map((steps) => median([steps, steps, steps].map(secondsFor)));
  figure(`Summary of 8,000 rules, where ${title}`, `${small.toFixed(2)} s`, atMost(2, small, " s"));
  figure("The same with 80,000 rules, as a multiple", (large / small).toFixed(1), atMost(11, large / small));
});
