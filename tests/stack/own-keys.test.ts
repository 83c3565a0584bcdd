import { readSettings } from "kube-foundation";
import { runCheck } from "../support/check";
import { register } from "../support/mocks";
import { TestStack } from "../support/stack";
import { writeFileSync } from "node:fs";
import { stringify } from "yaml";

const settings = {
  backend: "libvirt",
  nodeGroups: { control: { role: "control-plane", nodes: 1 } },
  team: { name: "platform" },
};

test("a program may have settings of its own, and any other unknown key is still refused", async () => {
  await register(
    () => {
      expect(() => readSettings({ ownKeys: ["budget"] })).toThrow("team is unknown");
      expect(() => readSettings({ ownKeys: ["team", "image"] })).toThrow(
        "kube-foundation reads this key itself",
      );
      expect(readSettings({ ownKeys: ["team"] })).not.toHaveProperty("team");
    },
    { settings, encrypted: ["team"] },
  );
});

test("check takes the same keys", () => {
  const stack = new TestStack("own");
  writeFileSync(stack.file, stringify({ config: { ...settings, team: { secure: "v1:abc:def" } } }));
  expect([runCheck([stack.file]).ok, runCheck([stack.file], ["team"]).ok]).toEqual([false, true]);
  stack.remove();
});
