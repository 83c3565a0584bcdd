import { execFile } from "node:child_process";

export interface RunResult {
  /** `null` if the program was ended by a signal or ran out of time. */
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program, without a shell and in the C locale. It throws only if the program can't be started. */
export function run(
  program: string,
  args: string[],
  { input = "", timeoutSeconds = 600 }: { input?: string; timeoutSeconds?: number } = {},
): Promise<RunResult> {
  const options = {
    env: { ...process.env, LC_ALL: "C" },
    timeout: timeoutSeconds * 1000,
    maxBuffer: 2 ** 26,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (error?.code === "ENOENT") reject(new Error(`${program} is not installed, or not on the PATH`));
      else resolve({ status: child.exitCode, stdout, stderr });
    });
    // A program that ends without reading its input says why in its status.
    child.stdin?.on("error", () => undefined).end(input);
  });
}
