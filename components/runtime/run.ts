import { execFile } from "node:child_process";
import { setMaxListeners } from "node:events";
import { getSystemErrorMap } from "node:util";

export interface RunOptions {
  /** What the program reads on its standard input. */
  input?: string;
  /** A file that the program reads in the place of `input`, for data that is large or is not text. */
  inputFile?: string;
  /** A file that takes the program's standard output, for the same kind of data. */
  outputFile?: string;
  /** The program is ended after this long. 0 sets no limit. Default: 600. */
  timeoutSeconds?: number;
  /** The program is ended once it has printed more than this. Default: 64 MiB. */
  maxOutputBytes?: number;
  /** Changes to this process's environment. `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
}

export interface RunResult {
  /** `null` if the program was ended by a signal or ran out of time. */
  status: number | null;
  stdout: string;
  stderr: string;
}

/** The system could not start a program, so there is no exit status to judge and no point in waiting. */
export class StartError extends Error {
  constructor(program: string, { code, errno = 0, message }: NodeJS.ErrnoException) {
    const reason = getSystemErrorMap().get(errno)?.[1] ?? message;
    super(
      code === "ENOENT"
        ? `${program} is not installed, or not on the PATH`
        : `${program} could not be started: ${reason} (${code})`,
    );
  }
}

const ending = new AbortController();
setMaxListeners(0, ending.signal);

/** For a command whose time is up. Every run ends as if it had run out of time, now and from here on. */
export const endRunningPrograms = () => ending.abort();

const isStartFailure = (error: unknown): error is NodeJS.ErrnoException =>
  (error as NodeJS.ErrnoException | null)?.syscall?.startsWith("spawn") === true;

/**
 * Runs a program with arguments that no shell reads, and in the C locale so that its messages can be matched. A program that fails
 * gives a result like any other. One that can't be started throws a `StartError`.
 */
export async function run(program: string, args: string[], options: RunOptions = {}): Promise<RunResult> {
  const { input = "", inputFile, outputFile, timeoutSeconds = 600, maxOutputBytes = 2 ** 26, env } = options;
  if (inputFile || outputFile) {
    const redirection = `exec "$@" ${inputFile ? "<" : ">"}"$0"`;
    return run("sh", ["-c", redirection, `${inputFile ?? outputFile}`, program, ...args], {
      timeoutSeconds,
      env,
    });
  }
  const forNode = {
    env: { ...process.env, LC_ALL: "C", ...env },
    timeout: timeoutSeconds * 1000,
    maxBuffer: maxOutputBytes,
    signal: ending.signal,
  };
  try {
    return await new Promise((resolve, reject) => {
      // Node passes some failures to start to the callback, and throws the others.
      const child = execFile(program, args, forNode, (error, stdout, stderr) => {
        if (isStartFailure(error)) reject(error);
        else resolve({ status: child.exitCode, stdout, stderr });
      });
      // A program that ends without reading its input says why in its status.
      child.stdin?.on("error", () => undefined).end(input);
    });
  } catch (error) {
    throw isStartFailure(error) ? new StartError(program, error) : error;
  }
}
