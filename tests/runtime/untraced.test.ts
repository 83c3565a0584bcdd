import { untraced } from "../../components/runtime/untraced";

const hasTrace = () => new Error().stack.includes("\n");

afterEach(() => delete process.env.PULUMI_DEBUG_PROMISE_LEAKS);

test("takes no stack traces meanwhile, and leaves them as they were, even after an error", () => {
  expect(untraced(hasTrace)).toBe(false);
  expect(() => untraced(() => JSON.parse("{"))).toThrow();
  expect(hasTrace()).toBe(true);
});

test("keeps them for whoever asks Pulumi about leaked promises", () => {
  process.env.PULUMI_DEBUG_PROMISE_LEAKS = "1";
  expect(untraced(hasTrace)).toBe(true);
});
