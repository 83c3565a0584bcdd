import { checkStacks } from "../../components/cli/check";

/** Whether `kube-foundation check` passes the files, and what it prints. */
export function runCheck(files, ownKeys = undefined) {
  const lines = [];
  const spies = ["log", "warn", "error"].map((name) =>
    jest.spyOn(console, name).mockImplementation((line) => lines.push(line)),
  );
  const ok = checkStacks(files, ownKeys);
  spies.forEach((spy) => spy.mockRestore());
  return { ok, said: lines.join("\n") };
}
