# shellcheck shell=bash disable=SC2154
# Finds, downloads or builds Pulumi.

# The oldest Pulumi that the package is tested with.
pulumi_version=3.248.0
pulumi_releases=${KUBE_FOUNDATION_PULUMI_RELEASES:-https://get.pulumi.com/releases/sdk}
downloaded_pulumi=$local_folder/pulumi
built_pulumi=$work_folder/pulumi
pulumi_source=

is_recent() {
  local version
  version=$(PULUMI_SKIP_UPDATE_CHECK=true "$1" version 2>/dev/null) || return
  printf '%s\n' "$pulumi_version" "${version#v}" | sort --check=quiet --version-sort
}

# Prints the folder that holds Pulumi and, for a built one, its plugins.
find_pulumi() {
  local program prefix
  if program=$(type -P pulumi) && is_recent "$program"; then
    dirname "$program"
    return
  fi
  for prefix in "$built_pulumi" "${PULUMI_LAB_PREFIX:-/opt/pulumi-lab}"; do
    if [[ -f $prefix/stamp && -x $prefix/bin/pulumi ]]; then
      echo "$prefix/bin"
      return
    fi
  done
  [[ -x $downloaded_pulumi/pulumi ]] && echo "$downloaded_pulumi"
}

has_plugin() { PATH=$(find_pulumi):$PATH have "pulumi-resource-$1"; }

pulumi_url() {
  echo "$pulumi_releases/pulumi-v$pulumi_version-$(node -p 'process.platform + "-" + process.arch').tar.gz"
}

choose_pulumi() {
  local reason
  if find_pulumi >/dev/null; then
    stack_exists || has_plugin tls || will_install "Pulumi's plugins random and tls, unless it has them"
    return 0
  fi
  ! have pulumi || say "Leaving $(type -P pulumi) aside: the stack needs Pulumi $pulumi_version or later"

  reason=$(download_failure "$(pulumi_url)")
  if [[ -z $reason ]]; then
    pulumi_source=download
    will_install "Pulumi $pulumi_version and two plugins, from $(pulumi_url), in $local_folder"
  elif have go && have micromamba; then
    pulumi_source=build
    will_install "Pulumi $pulumi_version and its plugins, built with Go in $built_pulumi, as $reason." \
      "This takes up to 10 minutes and 5 GiB of Go's caches."
  else
    fail "Pulumi is missing, and $reason." \
      "Install Pulumi $pulumi_version or later, or Go and micromamba to have it built."
  fi
}

install_pulumi() {
  case $pulumi_source in
    download)
      say "Downloading Pulumi"
      local unpacked=$local_folder/download
      rm -rf "$unpacked" && mkdir "$unpacked"
      download "$(pulumi_url)" | tar -xz --no-same-owner -C "$unpacked" ||
        fail "The download of Pulumi broke off. Run \`npm start\` again."
      mv "$unpacked/pulumi" "$downloaded_pulumi"
      rm -r "$unpacked"
      ;;
    build)
      say "Building Pulumi"
      own_work_folder
      PULUMI_LAB_PREFIX=$built_pulumi labs/pulumi-lab install
      ;;
  esac
}

# Points Pulumi at the dev stack, apart from the user's own logins, stacks and passphrase.
# Automatic downloads of plugins are off, as Pulumi would fetch OpenStack's too: see `install_plugins`.
on_dev_stack() { # COMMAND...
  local programs
  programs=$(find_pulumi) || fail "Pulumi is not installed. Run \`npm start\`."
  env --chdir="$local_folder" --unset=PULUMI_CONFIG_PASSPHRASE \
    PWD="$local_folder" PATH="$programs:$PATH" LIBVIRT_DEFAULT_URI="$libvirt_uri" \
    PULUMI_HOME="$local_folder/home" PULUMI_BACKEND_URL='file://./state?metadata=skip' PULUMI_STACK=dev PULUMI_PARALLEL=32 \
    PULUMI_CONFIG_PASSPHRASE_FILE="$local_folder/passphrase" \
    PULUMI_SKIP_UPDATE_CHECK=true PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true "$@"
}

run_pulumi() { on_dev_stack "${beside_machines[@]}" pulumi "$@"; }
run_cli() { on_dev_stack "${beside_machines[@]}" node "$checkout/dist/cli/main.js" "$@"; }

# This runs outside the private libvirt's namespace, which has no route out.
install_plugin() { # NAME VERSION
  has_plugin "$1" || on_dev_stack pulumi plugin install resource "$1" "$2" ||
    fail "Pulumi could not download its $1 plugin. Check the network and run \`npm start\` again."
}

install_plugins() {
  local own_plugins=${PULUMI_HOME:-$HOME/.pulumi}/plugins name driver
  mkdir -p "$local_folder/home"
  [[ ! -d $own_plugins || -e $local_folder/home/plugins ]] || ln -s "$own_plugins" "$local_folder/home/plugins"

  for name in random tls; do
    install_plugin "$name" "$(node -p "require('@pulumi/$name/package.json').version")"
  done
  driver=$(setting libvirt.driver)
  [[ ${driver,,} != provider ]] || install_plugin libvirt 0.5.4
}
