# shellcheck shell=bash disable=SC2154
# Picks the machines' image, unless Pulumi.dev.yaml does.

image_folder=$work_folder/image
built_image=$image_folder/images/debian.qcow2
build_verb=image
stock_image=${KUBE_FOUNDATION_IMAGE_URL:-https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-genericcloud-amd64.qcow2}

image_is_due() { [[ $default_image == "$built_image" && ! -f $built_image ]]; }

# Machines that can't download a stock image can't download Kubernetes either, so this one has all of it.
choose_kubernetes_image() {
  [[ $default_image != "$built_image" ]] ||
    fail "The machines stand on a built image without Kubernetes. Run \`npm stop\` first."
  built_image=$kubernetes_image
  build_verb=image-kubernetes
}

choose_image() {
  local own_image reason="the build folder is gone"
  own_image=$(setting image)
  stack_exists || default_image=
  [[ -z $with_kubernetes ]] || choose_kubernetes_image

  if [[ -n $own_image ]]; then
    default_image=
  elif is_private; then
    default_image=$built_image
    reason="a stock image could not fetch HAProxy from inside the private libvirt"
  elif [[ -z $default_image ]]; then
    reason=$(download_failure "$stock_image")
    if [[ -z $reason ]]; then
      default_image=$stock_image
      will_install "Debian's cloud image, from $stock_image, in libvirt's storage"
    else
      default_image=$built_image
    fi
  fi

  image_is_due || return 0
  can_run_lab ||
    fail "There is no image for the machines: $reason, and building one needs root on Debian 12 (amd64)." \
      "Set image in Pulumi.dev.yaml to the path or URL of a cloud image."
  [[ -z $with_kubernetes ]] || have micromamba ||
    fail "There is no image for the machines: $reason, and building one with Kubernetes needs micromamba."
  will_install "a Debian 12 image${with_kubernetes:+ with Kubernetes}, built in $image_folder, as $reason. This takes about 2 minutes."
}

install_image() {
  image_is_due || return 0
  say "Building the image"
  own_work_folder
  local log=$work_folder/image.log
  labs/libvirt-lab "$build_verb" "$image_folder" &>"$log" ||
    fail "The image could not be built. $log ends with:"$'\n'"$(tail -n 20 "$log")"
}
