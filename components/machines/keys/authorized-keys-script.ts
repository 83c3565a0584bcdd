// The script that edits the `authorized_keys` of a running machine.
import { shellWord } from "../../model/shell";

export interface KeyEdit {
  /** The account that the stack has logged in to. */
  user: string;
  /** The bodies of the keys that the stack may have logged in with. */
  loginKeys: string[];
  /** The `authorized_keys` lines that each account must have. An account that the machine lacks is skipped. */
  wanted: Record<string, string[]>;
  /** The bodies of the keys to remove. Every other line stays as it is. */
  withdrawn: string[];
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
rewrite() {
  text=$(WANTED=$2 WITHDRAWN=$withdrawn awk '
    BEGIN { split(ENVIRON["WITHDRAWN"], withdrawn, "\n"); count = split(ENVIRON["WANTED"], wanted, "\n") }
    { for (i in withdrawn) if (index($0, withdrawn[i])) next; print; present[$1, $2] }
    END {
      for (i = 1; i <= count; i++) {
        split(wanted[i], key, " ")
        if (!((key[1], key[2]) in present)) print wanted[i]
      }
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
  additions=$2
  for file in $files; do
    rewrite "$file" "$additions"
    additions=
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

/** For `sudo bash -s`. The braces keep a script that arrives only in part from running. */
export function renderKeyEdit({ user, loginKeys, wanted, withdrawn }: KeyEdit): string {
  return [
    `{${FUNCTIONS}`,
    `withdrawn=${lines(withdrawn)}`,
    `require_in_use ${shellWord(user)} ${lines(loginKeys)}`,
    ...Object.entries(wanted).map(([account, keys]) => `edit ${shellWord(account)} ${lines(keys)}`),
    "}\n",
  ].join("\n");
}
