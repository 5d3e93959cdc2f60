# shellcheck shell=bash disable=SC2034
# Builds images without Docker or a registry, and hands them to each node's containerd.

BASE_IMAGE=localhost/python:debian

buildah() { command buildah --root "$TOOLS/images" --runroot "/run/$NAME-images" "$@"; }
node_ctr() { on_node "$1" ctr --namespace k8s.io "${@:2}"; }
on_running_nodes() { require_running "$FIRST_NODE"; for_each "$(running_nodes)" "$@"; }

image_built() { buildah inspect --type image "$1" >/dev/null 2>&1; }
node_has_image() { [[ $(node_ctr "$1" images list --quiet "name==$2") ]]; }
image_loaded() { on_running_nodes node_has_image "$1"; }
import_archive() { node_ctr "$1" images import - <"$2" >/dev/null; }
load_archive() { on_running_nodes import_archive "$1"; }
tag_image() { buildah tag "$1" "$2"; on_running_nodes node_ctr images tag --force "$1" "$2" >/dev/null; }

# Prints the name and digest of each image, leaving out those pulled from this machine: every node must pull its own.
loaded_images() {
  node_ctr "$1" images list | awk -v registry="$HOST_IP:" \
    'NR > 1 && $1 !~ /^sha256:/ && index($1, registry) != 1 {print $1, $3}' | sort
}

# Gives a node the first node's images that it lacks.
copy_images() {
  local missing
  mapfile -t missing < <(comm -23 <(loaded_images "$FIRST_NODE") <(loaded_images "$1") | cut -d' ' -f1)
  ((${#missing[@]})) || return 0
  node_ctr "$FIRST_NODE" images export - "${missing[@]}" | node_ctr "$1" images import - >/dev/null
}

build_base() {
  image_built "$BASE_IMAGE" && return
  say "Building $BASE_IMAGE (once, about a minute)"
  local system components=main work
  # shellcheck source=/dev/null
  system=$(source /etc/os-release; echo "${UBUNTU_CODENAME:-$VERSION_CODENAME}")
  if grep -q ^UBUNTU_CODENAME /etc/os-release; then components=main,universe; fi
  mkdir -p "$TOOLS"
  mmdebstrap --quiet --variant=essential --components="$components" \
    --include=apt,python3,python3-venv,python-is-python3,ca-certificates,libstdc++6 \
    --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' "$system" "$TOOLS/base.tar"
  work=$(buildah from scratch)
  buildah add --quiet "$work" "$TOOLS/base.tar" /
  buildah config --env PATH=/usr/local/bin:/usr/bin:/bin "$work"
  buildah commit --quiet --rm "$work" "$BASE_IMAGE" >/dev/null
  rm "$TOOLS/base.tar"
}

# build_image IMAGE CONTEXT FLAG... It trusts this machine's certificates, so pip works behind a proxy.
build_image() {
  local log
  log=$(buildah build --layers --network host --isolation chroot --volume /etc/ssl/certs:/etc/ssl/certs:ro \
    --env PIP_CERT=/etc/ssl/certs/ca-certificates.crt --tag "$1" "${@:3}" "$2" 2>&1) ||
    die "could not build $1:"$'\n'"$log"
}

# Each image that is kept slows every later look-up in the layer cache.
forget_other_tags() {
  local image
  for image in $(buildah images --format '{{.Name}}:{{.Tag}}'); do
    if [[ $image == "${1%:*}":* && $image != "$1" ]]; then buildah rmi "$image" >/dev/null; fi
  done
}

# A push to an OCI layout compresses each layer that is not there yet, every time. So put the lower layers there
# uncompressed, once; the top two hold the source, and are small.
seed_layout() {
  local image=$1 blobs=$2/blobs/sha256 layer
  mkdir -p "$blobs"
  for layer in $(buildah inspect --type image --format '{{range .OCIv1.RootFS.DiffIDs}}{{println .}}{{end}}' "$image" |
    grep . | head -n -2); do
    [[ -f $blobs/${layer#*:} ]] && continue
    buildah push --quiet --disable-compression "$image" "dir:$2/seed"
    rm "$2"/seed/{version,manifest.json}
    mv "$2"/seed/* "$blobs"
  done
}

# Sends only the layers that the node lacks, so a code change moves little more than the source.
import_layout() {
  tar --create --directory "$2" --exclude-from <(node_ctr "$1" content list --quiet | cut -d: -f2) \
    oci-layout index.json blobs | node_ctr "$1" images import - >/dev/null
}

load_image() {
  local repository=${1%:*} layout
  layout=$STATE/oci/${repository//[\/:]/-}
  seed_layout "$1" "$layout"
  rm -f "$layout/index.json"
  buildah push --quiet "$1" "oci:$layout:$1"
  on_running_nodes import_layout "$layout"
}

load_pause_image() {
  local work image=localhost/pause:dev
  if ! image_built "$image"; then
    work=$(buildah from scratch)
    buildah copy --quiet "$work" "$(readlink -f "$(command -v catatonit)")" /pause
    buildah config --entrypoint '["/pause", "-P"]' --user 65535:65535 "$work"
    buildah commit --quiet --rm "$work" "$image" >/dev/null
  fi
  load_image "$image"
}
