import { itemsOf } from "../support/digest";
import { previewOf } from "../support/review";
import { TestStack } from "../support/stack";

test("the summary names the arguments that change in a program without readSettings, and none of their values", async () => {
  const machines = { packages: ["jq"], proxy: "first.test:3128" };
  const stack = await TestStack.create(
    "k",
    { sshKeys: [], machines },
    { program: "tests/support/programs/logins.ts" },
  );
  await stack.up();
  stack.configure({
    sshKeys: [],
    machines: { ...machines, proxy: "second.test:3128", userData: "#!/bin/sh" },
  });
  const { text } = await previewOf(stack);
  const state = await stack.state();
  stack.remove();

  expect(itemsOf(text, "Settings")).toEqual([
    expect.stringContaining('`ClusterLogin "login": machines.proxy` changes, for machines that are'),
    expect.stringContaining('`ClusterLogin "login": machines.userData` is set, for machines that are'),
  ]);
  expect(text).toMatch(/^## 🟢 Safe/);
  expect(text + state).not.toMatch(/(first|second).test/);
});
