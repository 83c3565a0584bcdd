# shellcheck shell=bash disable=SC2154
# The dev stack. It is a Pulumi project of its own in .local, so that Pulumi writes nothing in the checkout.

stack_exists() { [[ -f $local_folder/state/.pulumi/stacks/kube-foundation/dev.json ]]; }

check_backend() {
  local backend
  backend=$(setting backend)
  [[ ${backend,,} == libvirt ]] ||
    fail "backend is ${backend:-missing} in Pulumi.dev.yaml, and \`npm start\` runs on libvirt alone." \
      "Write libvirt, or run \`pulumi up\` yourself."
}

write_project() { node scripts/local/settings.js project; }

follow_settings() {
  local install=${with_kubernetes:+packages}
  [[ $default_image != "$kubernetes_image" ]] || install=lab
  node scripts/local/settings.js follow "$default_image" "$install"
}

create_stack() {
  mkdir -p "$local_folder/state"
  if [[ ! -s $local_folder/passphrase ]]; then
    ! stack_exists || fail "$local_folder/passphrase is gone, and the state can't be read without it."
    (umask 077 && head -c 32 /dev/urandom | base64 >"$local_folder/passphrase")
  fi
  printf '%s\n' "# Source this file to point pulumi and virsh at the dev stack." \
    "export LIBVIRT_DEFAULT_URI=${libvirt_uri@Q}" \
    "pulumi() { ${checkout@Q}/scripts/local/run-pulumi \"\$@\"; }" >"$local_folder/env"

  write_project
  install_plugins
  stack_exists || run_pulumi stack init dev --non-interactive >/dev/null
  follow_settings
}

summarize() { run_cli preview dev --fail-on destructive; }

# Shows what the run would destroy, and returns only if that is nothing or the user agrees.
confirm_losses() { # [yes]
  local summary status=0 answer
  say "Looking at what would change"
  summary=$(summarize 2>/dev/null) || status=$?
  ((status != 0)) || return 0
  # Prints the summary's first part, which says what is at risk, without its Markdown.
  sed -E '/^(###|```mermaid|<details)/,$d; /^(## |```)/d; s/\*\*|`//g' <<<"$summary" >&2
  ((status == 3)) || fail "The stack is not up. Fix what Pulumi reports above and run \`npm start\` again, or \`npm stop\`."

  [[ -z $1 ]] || return 0
  [[ -t 0 ]] || fail "Nothing was changed, as there is no terminal to ask at. To go ahead, run \`npm start -- --yes\`."
  read -rp "Go ahead? [y/N] " answer || true
  [[ ${answer,,} =~ ^y(es)?$ ]] || fail "Nothing was changed."
}

report() {
  run_pulumi stack export --show-secrets | node scripts/local/report.js "${beside_machines[@]}"
}

destroy_stack() {
  local kept="The state stays in $local_folder, so that \`npm stop\` can try again."
  say "Destroying the dev stack on $libvirt_uri"
  build_package
  write_project
  run_pulumi destroy --yes --skip-preview --suppress-outputs ||
    fail "The stack is not destroyed: fix what Pulumi reports above. $kept" \
      "If that libvirt is gone for good, delete the folder and run \`npm stop\` once more."
}
