// What the install scripts share. They run where the user is, so they keep to what macOS's bash 3.2 has.
import { shellWord } from "../model/shell";
import { renderSshConfig, type SshFiles, type SshHost } from "../model/ssh";

/** The start of a script. `$work` is a folder that lasts as long as the script, and has `ssh_config` for these hosts. */
export function scriptStart(purpose: string, hosts: SshHost[], files: SshFiles): string {
  return String.raw`#!/usr/bin/env bash
# ${purpose}
# Run it again after each "pulumi up" that adds or rebuilds a node. It leaves the other nodes alone.
set -euo pipefail
umask 077
patience=${"${TIMEOUT_SECONDS:-900}"}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf %s ${shellWord(renderSshConfig(hosts, files))} >"$work/ssh_config"

fail() { echo "$*" >&2; exit 1; }

# Repeats a command until it succeeds, for at most TIMEOUT_SECONDS.
eventually() {
  local deadline=$((SECONDS + patience))
  until "$@" 2>"$work/said"; do
    ((SECONDS < deadline)) || { cat "$work/said" >&2; return 1; }
    sleep 2
  done
}
`;
}

/** A shell function that prints the text of the name that it is given. */
export function lookUpFunction(name: string, texts: Record<string, string>): string {
  const cases = Object.entries(texts).map(
    ([key, text]) => `    ${shellWord(key)}) printf %s ${shellWord(text)} ;;\n`,
  );
  return `${name}() {\n  case $1 in\n${cases.join("")}  esac\n}\n`;
}

/** Shell variables, each on its line. A list becomes its words. */
export function variables(values: Record<string, string | string[]>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${shellWord([value].flat().join(" "))}\n`)
    .join("");
}
