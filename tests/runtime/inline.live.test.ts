import { join } from "node:path";
import { checkout, succeed, TestStack } from "../support/stack";

test("a refusal in an inline program stops Pulumi's deletions, although nothing awaits it", async () => {
  const stack = new TestStack("inline");
  const program = join(checkout, "tests/support/programs/inline.js");
  const { error, types } = JSON.parse(await succeed([process.execPath, program], { env: stack.env }));
  stack.remove();
  expect(types).toContain("random:index/randomId:RandomId");
  expect(error).toContain("The edit is refused.");
});
