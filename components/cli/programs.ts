import { run, StartError } from "../runtime/run";

export interface ClientResult {
  ok: boolean;
  stdout: string;
  /** Also says why, if the client could not be started or failed without a word. */
  stderr: string;
}

export interface ClientOptions {
  variables?: NodeJS.ProcessEnv;
  /** Default: no limit. */
  timeoutSeconds?: number;
}

/** Runs `pulumi` or `openstack` as the user would: in the user's locale, and with no limit on its output. */
export async function runClient(
  program: string,
  args: string[],
  { variables, timeoutSeconds = 0 }: ClientOptions = {},
): Promise<ClientResult> {
  const env = { LC_ALL: process.env.LC_ALL, ...variables, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined };
  try {
    const { status, stdout, stderr } = await run(program, args, {
      env,
      timeoutSeconds,
      maxOutputBytes: Infinity,
    });
    if (status === null && timeoutSeconds > 0) {
      return { ok: false, stdout, stderr: `${program} did not answer within ${timeoutSeconds} s` };
    }
    const failedSilently = status !== 0 && !stdout && !stderr;
    return {
      ok: status === 0,
      stdout,
      stderr: failedSilently ? `${program} failed, and printed nothing.` : stderr,
    };
  } catch (error) {
    if (error instanceof StartError) return { ok: false, stdout: "", stderr: `${error.message}.` };
    throw error;
  }
}

export type Pulumi = (...args: string[]) => Promise<ClientResult>;

export function pulumiOn(stack: string, program: string, options?: ClientOptions): Pulumi {
  return (...args) => runClient(program, [...args, "--non-interactive", `--stack=${stack}`], options);
}

/** The options with which `pulumi preview` prints a `PreviewJson`. */
export const AS_JSON = ["--json", "--show-sames", "--show-replacement-steps", "--suppress-outputs"];

/** The JSON document in a program's output. A wrapper script, or Pulumi itself, may print other lines before it. */
export function jsonIn<T>(printed: string): T | undefined {
  try {
    return JSON.parse(printed.slice(printed.search(/^(\{|\[\]?$)/m))) as T;
  } catch {
    return undefined;
  }
}
