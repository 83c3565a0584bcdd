import { marksPatch } from "../../components/kubeadm/labels";
import { unfitReason } from "../../components/kubeadm/leaving/readmission";

const theirs = { key: "theirs", effect: "NoSchedule" };
const dedicated = (value) => ({ key: "dedicated", value, effect: "NoSchedule" });
const node = {
  labels: { theirs: "1", tier: "db" },
  taints: [dedicated("db"), theirs],
  managed: "dedicated:NoSchedule tier",
  resourceVersion: "7",
};
const wanted = { labels: { tier: "db" }, taints: ["dedicated=db:NoSchedule"] };

test("a Node that has its group's labels and taints gets no patch", () => {
  expect(marksPatch(node, wanted)).toBeUndefined();
});

test("only what the stack has set is removed, and only from the Node as it was read", () => {
  expect(marksPatch(node, { labels: {}, taints: [] })).toEqual({
    metadata: {
      resourceVersion: "7",
      labels: { tier: null },
      annotations: { "kube-foundation/managed": "" },
    },
    spec: { taints: [theirs] },
  });
});

test("values that were changed by hand are set back", () => {
  const edited = { ...node, labels: { tier: "web" }, taints: [theirs, dedicated("web")] };
  expect(marksPatch(edited, wanted)).toMatchObject({
    metadata: { labels: { tier: "db" } },
    spec: { taints: [theirs, dedicated("db")] },
  });
});

test("a rollout waits for the cloud controller only if that has taken over some node", () => {
  const taints = [{ key: "node.cloudprovider.kubernetes.io/uninitialized" }];
  const rebuilt = { name: "rebuilt", ready: "True", labels: {}, taints };
  const beside = (labels) =>
    unfitReason(new Map(Object.entries({ rebuilt, old: { ...rebuilt, labels, taints: [] } })), true);
  expect(beside({})(rebuilt)).toBe(false);
  expect(beside({ "node.kubernetes.io/instance-type": "large" })(rebuilt)).toContain(
    "has not taken its taint away",
  );
});
