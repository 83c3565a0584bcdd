// The script that edits the `authorized_keys` of a running machine.
import { dirname } from "node:path/posix";
import { shellWord } from "../../model/shell";
import { onlyHostKey } from "../identity";
import { hostKeyFile } from "./key-types";
import { bodyOf } from "./ledger";

export interface KeyEdit {
  /** The account that the stack has logged in to. */
  user: string;
  /** The bodies of the keys that the stack may have logged in with. */
  loginKeys: string[];
  /** The `authorized_keys` lines that each account must have. An account that the machine lacks is skipped. */
  wanted: Record<string, string[]>;
  /** The bodies of the keys to remove. Every other line stays as it is. */
  withdrawn: string[];
  /** The host key that sshd is to offer alone, as machines from release 0.1.0 have not been told. */
  hostKey?: string;
}

const FUNCTIONS = String.raw`
set -euo pipefail
exec 9>/run/kube-foundation-keys.lock
flock 9
patterns=$(sshd -T 2>/dev/null | sed -n 's/^authorizedkeysfile //p') || true
[ -n "$patterns" ] || patterns='.ssh/authorized_keys .ssh/authorized_keys2'

# Sets "files" to the account's files of keys, and "first" to the one that sshd would read first.
find_files() {
  home=$(getent passwd "$1" | cut -d: -f6)
  files= first=
  for pattern in $patterns .ssh/authorized_keys.d/ignition; do
    file=$(echo "$pattern" | sed "s|^[^/%]|%h/&|; s|%h|$home|g; s|%u|$1|g; s|%U|$(id -u "$1")|g")
    [ -n "$first" ] || first=$file
    [ ! -f "$file" ] || files="$files $(readlink -f "$file")"
  done
}

make_first_file() {
  folder=$(dirname "$first")
  [ -d "$folder" ] || install -d -m 700 -o "$1" -g "$(id -g "$1")" "$folder"
  install -m 600 -o "$1" -g "$(id -g "$1")" /dev/null "$first"
  ! command -v restorecon >/dev/null || restorecon -R "$folder"
  files=$first
}

# The new text takes the file's place in one step, so no interruption leaves half of it.
# A key that is wanted with other options than it has is written anew. Its comment alone changes nothing.
rewrite() {
  text=$(WANTED=$2 ADDS=$3 WITHDRAWN=$withdrawn awk '
    function read(line) {
      if (!match(line, /(ssh|ecdsa|sk)-[^ \t]+[ \t]+AAAA[^ \t"]+([ \t]|$)/)) { body = entry = line; return }
      split(substr(line, RSTART), words, /[ \t]+/)
      body = words[2]
      entry = substr(line, 1, RSTART - 1) body
    }
    BEGIN {
      split(ENVIRON["WITHDRAWN"], withdrawn, "\n")
      count = split(ENVIRON["WANTED"], wanted, "\n")
      for (i = 1; i <= count; i++) { read(wanted[i]); bodies[body]; entries[entry] }
    }
    {
      for (i in withdrawn) if (index($0, withdrawn[i])) next
      read($0)
      if ((body in bodies) && !(entry in entries)) next
      print
      present[entry]
    }
    END {
      for (i = 1; i <= count && ENVIRON["ADDS"]; i++) { read(wanted[i]); if (!(entry in present)) print wanted[i] }
    }' "$1")
  [ "$text" != "$(cat "$1")" ] || return 0
  cp -a "$1" "$1.kube-foundation"
  printf '%s\n' "$text" >"$1.kube-foundation"
  sync "$1.kube-foundation"
  mv -f "$1.kube-foundation" "$1"
  sync "$(dirname "$1")"
}

edit() {
  getent passwd "$1" >/dev/null || return 0
  find_files "$1"
  [ -n "$files" ] || [ -z "$2" ] || make_first_file "$1"
  adds=yes
  for file in $files; do
    rewrite "$file" "$2" "$adds"
    adds=
  done
}

# If the key that has just logged in is in none of the files, an edit of them would change nothing.
require_in_use() {
  find_files "$1"
  grep -qF -f <(echo "$2") $files /dev/null && return 0
  echo "its sshd takes the keys of $1 from somewhere other than $first" >&2
  exit 1
}`;

const lines = (texts: string[]) => shellWord(texts.join("\n"));

function pin(hostKey: string): string {
  const { path, content } = onlyHostKey(hostKey);
  const fits = `[ -d ${dirname(path)} ] && [ ! -e ${path} ] && grep -qsF ${shellWord(bodyOf(hostKey))} ${hostKeyFile(hostKey)}.pub`;
  return `if ${fits}; then printf %s ${shellWord(content)} >${path}; fi`;
}

/** For `sudo bash -s`. The braces keep a script that arrives only in part from running. */
export function renderKeyEdit({ user, loginKeys, wanted, withdrawn, hostKey }: KeyEdit): string {
  return [
    `{${FUNCTIONS}`,
    `withdrawn=${lines(withdrawn)}`,
    `require_in_use ${shellWord(user)} ${lines(loginKeys)}`,
    ...Object.entries(wanted).map(([account, keys]) => `edit ${shellWord(account)} ${lines(keys)}`),
    ...(hostKey ? [pin(hostKey)] : []),
    "}\n",
  ].join("\n");
}
