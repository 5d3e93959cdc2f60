# shellcheck shell=bash disable=SC2034
# Paths and small helpers for every script in hack/. Sourcing it also loads the backend: kind or native.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
NAME=podium-dev
if ((EUID == 0)); then
  TOOLS=/var/cache/$NAME STATE=/var/lib/$NAME
else
  TOOLS=$HOME/.cache/$NAME STATE=$HOME/.local/state/$NAME
fi
export PATH=$TOOLS/bin:$PATH KUBECONFIG=$STATE/kubeconfig

say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }
has() { type -P "$1" >/dev/null; }

# Each try runs in a subshell, so that one which dies is only a failed try.
until_ok() {
  local what=$1 deadline=$((SECONDS + 90)); shift
  while ((SECONDS < deadline)); do ("$@") >/dev/null 2>&1 && return; sleep 0.3; done
  die "gave up waiting for $what; see $STATE/log"
}

# Runs the named functions side by side, and fails once all have ended if any failed.
in_parallel() {
  local step pid pids=() status=0
  for step; do "$step" & pids+=($!); done
  for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
  return "$status"
}

print_path() { printf 'export PATH=%q:%q:"%s"\n' "$ROOT/.venv/bin" "$TOOLS/bin" "\$PATH"; }

print_env() {
  printf 'export KUBECONFIG=%q\n' "$KUBECONFIG"
  printf 'export PODIUM_TEST_HOST=%q\n' "$(host_address)"
  print_path
}

source "$ROOT/hack/lib/tools.sh"
source "$ROOT/hack/lib/images.sh"
if has kind && docker info >/dev/null 2>&1; then
  source "$ROOT/hack/lib/kind.sh"
else
  source "$ROOT/hack/lib/native.sh"
fi
