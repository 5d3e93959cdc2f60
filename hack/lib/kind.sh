# shellcheck shell=bash disable=SC2034
# The backend for machines with a Docker engine and kind. It has the same functions as native.sh.

BASE_IMAGE=python:3.11-slim

check_machine() { require_python; }
install_node_tools() { :; }
install_system_packages() { :; }
build_base() { :; }
forget_other_tags() { :; }

cluster_up() {
  mkdir -p "$STATE"
  kind get clusters | grep -qx "$NAME" || kind create cluster --name "$NAME" --kubeconfig "$KUBECONFIG" --wait 120s >&2
  kind export kubeconfig --quiet --name "$NAME" --kubeconfig "$KUBECONFIG"
}

cluster_down() { kind delete cluster --name "$NAME" --kubeconfig "$KUBECONFIG"; }
on_node() { docker exec -i "$NAME-control-plane" "$@"; }
host_address() { docker inspect --format '{{.NetworkSettings.Networks.kind.Gateway}}' "$NAME-control-plane"; }

build_image() { docker build --quiet --tag "$1" "${@:3}" "$2" >/dev/null; }
image_built() { docker image inspect "$1" >/dev/null 2>&1; }
image_loaded() { on_node crictl inspecti "$1" >/dev/null 2>&1 </dev/null; }
load_image() { kind load docker-image --name "$NAME" "$1" >&2; }
load_archive() { kind load image-archive --name "$NAME" "$1" >&2; }
tag_image() { docker tag "$1" "$2"; load_image "$2"; }
