import { execFile } from "node:child_process";

/** Runs a program that may print any amount. If it can't be started, `stderr` says why. */
export function run(program: string, args: string[], variables: NodeJS.ProcessEnv = {}) {
  const env = { ...process.env, ...variables, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined };
  return new Promise<{ ok: boolean; stdout: string; stderr: string }>((resolve) => {
    execFile(program, args, { env, maxBuffer: Infinity }, (error, stdout, stderr) => {
      const missing = error?.code === "ENOENT" && `${program} is not installed, or not on the PATH.`;
      resolve({ ok: !error, stdout, stderr: missing || stderr || (error && !stdout ? error.message : "") });
    }).stdin?.end();
  });
}

export type Pulumi = (...args: string[]) => ReturnType<typeof run>;

export function pulumiOn(stack: string, program: string, variables?: NodeJS.ProcessEnv): Pulumi {
  return (...args) => run(program, [...args, "--non-interactive", `--stack=${stack}`], variables);
}

/** The options with which `pulumi preview` prints a `Digest`. */
export const AS_DIGEST = ["--json", "--show-sames", "--show-replacement-steps", "--suppress-outputs"];

/** A wrapper, or Pulumi itself, may print other lines before the document. */
export function jsonIn<T>(printed: string): T | undefined {
  try {
    return JSON.parse(printed.slice(printed.search(/^(\{|\[\]?$)/m))) as T;
  } catch {
    return undefined;
  }
}
