import { quoteIfNeeded } from "../../model/shell";

/**
 * The `ProxyCommand` that reaches guests through a remote hypervisor, by the same login that libvirt uses.
 * A URI that does not go over SSH has none. See https://libvirt.org/uri.html for the parameters.
 */
export function jumpThrough(uri: string | undefined): string | undefined {
  if (!uri || !/^qemu\+(ssh|libssh2?):\/\//.test(uri)) return undefined;
  const { hostname, port, username, searchParams } = new URL(uri);
  const keyFile = searchParams.get("keyfile");
  const words = [
    searchParams.get("command") ?? "ssh",
    ...(port ? ["-p", port] : []),
    ...(username ? ["-l", decodeURIComponent(username)] : []),
    ...(keyFile ? ["-i", keyFile] : []),
    ...(searchParams.get("no_verify") === "1" ? ["-o", "StrictHostKeyChecking=no"] : []),
  ];
  // ssh expands `%` in the command before a shell reads it.
  const quoted = (word: string) => quoteIfNeeded(word).replaceAll("%", "%%");
  return `${words.map(quoted).join(" ")} -W %h:%p -- ${quoted(hostname.replace(/^\[|\]$/g, ""))}`;
}
