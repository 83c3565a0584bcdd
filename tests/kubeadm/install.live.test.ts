// What only the real engine can show of `install`: when it has a node leave, and what becomes of the machine if the
// node can't. A script answers for the nodes.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { keyPair } from "../support/key-pair";
import { TestStack } from "../support/stack";
import { withoutLogins } from "../support/stand-in-guests";

const folder = mkdtempSync(join(tmpdir(), "kube-foundation-install-"));
const settings = (generation) => ({
  nodes: { "control-1": "1", "workers-1": generation },
  install: { version: "1.34.3", drainSeconds: 1, timeoutSeconds: 120 },
});
const metadata = { namespace: "shop", name: "db-0", uid: "1", ownerReferences: [{ controller: true }] };

let stack;
beforeAll(async () => {
  const answers = {
    "echo member": "member",
    "kubectl get nodes": [
      'k-control-1\t10.244.0.0/24\tTrue\t{"node-role.kubernetes.io/control-plane":""}',
      "k-workers-1\t10.244.1.0/24\tTrue",
    ].join("\n"),
    "apiserver.crt": keyPair(["api.test"]).certificate,
    "json nodes": '{ "items": [] }',
    "json pods": JSON.stringify({ items: [{ metadata, spec: {}, status: {} }] }),
    "/eviction": "1 it would violate the disruption budget",
  };
  const env = { ...withoutLogins({ folder }, answers), STAND_INS: folder };
  stack = await TestStack.create("k", settings("1"), { env, program: "tests/support/programs/kubeadm.ts" });
  await stack.up();
});
afterAll(() => {
  stack.remove();
  rmSync(folder, { recursive: true });
});

test.each([
  ["its drain is blocked", [], /k-workers-1 can't leave, and its machine stays, as it was not drained/],
  ["a run with targets lacks the roster", ["--target", "**RandomId::workers-1"], /also `--target /],
])("a machine is not rebuilt when %s", async (_, options, message) => {
  const { ok, output, changes } = await stack.configure(settings("2")).attempt("up", ...options);
  expect(output).toMatch(message);
  expect([ok, changes.filter((change) => !change.includes("RolloutLeave"))]).toEqual([false, []]);
  expect(await stack.state()).not.toContain("pendingReplacement");
});

test("destroy drains nothing", async () => {
  expect((await stack.destroy()).changes).toContain("delete KubeadmMember kubernetes-workers-1");
});
