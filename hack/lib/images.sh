# shellcheck shell=bash
# Podium's two images. Their tags are content hashes, so an unchanged image is neither rebuilt nor reloaded.

OPERATOR_REPOSITORY=localhost/podium RUNTIME_REPOSITORY=localhost/podium-runtime

compute_tags() {
  OPERATOR_TAG=$(cd "$ROOT" && python3 hack/content_hash.py images/operator pyproject.toml operator/podium)
  RUNTIME_TAG=$(cd "$ROOT" && python3 hack/content_hash.py images/runtime)
}

# build_once IMAGE CONTEXT FLAG...
build_once() {
  image_built "$1" && return
  say "Building $1"
  build_image "$@" --build-arg "BASE=$BASE_IMAGE"
  forget_other_tags "$1"
}

build_operator() { build_once "$OPERATOR_REPOSITORY:$OPERATOR_TAG" "$ROOT" -f "$ROOT/images/operator/Dockerfile"; }
build_runtime() { build_once "$RUNTIME_REPOSITORY:$RUNTIME_TAG" "$ROOT/images/runtime"; }

build_images() {
  build_base
  in_parallel build_operator build_runtime
}

load_once() {
  image_loaded "$1" && return
  say "Loading $1"
  load_image "$1"
}

load_operator() { load_once "$OPERATOR_REPOSITORY:$OPERATOR_TAG"; }
load_runtime() {
  load_once "$RUNTIME_REPOSITORY:$RUNTIME_TAG"
  tag_image "$RUNTIME_REPOSITORY:$RUNTIME_TAG" "$RUNTIME_REPOSITORY:dev"
}
