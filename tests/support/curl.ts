import { execute } from "./stack";

const SEPARATOR = "\n--- ";

/**
 * Gives a function that asks for a URL from inside a namespace, connecting to `address` whatever the URL's host.
 * In its result, `status` is 0 if nothing answered, and `echo` is what web-server.js saw.
 */
export function curlAt(within, address, ...always) {
  return async (url, ...options) => {
    const report = ["--write-out", `${SEPARATOR}%{json}${SEPARATOR}%{header_json}`];
    const way = ["--noproxy", "*", "--connect-to", `::${address}:`, "--max-time", "60"];
    const { stdout } = await execute([
      ...within,
      "curl",
      "-q",
      "--silent",
      ...report,
      ...way,
      ...always,
      ...options,
      url,
    ]);
    const [body, facts, headers] = stdout.split(SEPARATOR);
    // curl 7.88 writes the status of no answer as 000, which is not JSON.
    const { http_code: status, http_version: version } = JSON.parse(facts.replaceAll(/:0+,/g, ":0,"));
    const echo = body.startsWith("{") ? JSON.parse(body) : undefined;
    return { status, version: `${version}`, headers: JSON.parse(headers), body, echo };
  };
}
