# shellcheck shell=bash disable=SC2034
# The backend without Docker: one node in its own network, mount, PID and cgroup namespaces, with no route out.

HOST_IP=10.213.0.1 NODE_IP=10.213.0.2
POD_CIDR=10.214.0.0/16 SERVICE_CIDR=10.215.0.0/16 API_SERVICE_IP=10.215.0.1
PATH=$PATH:/usr/sbin:/sbin

source "$ROOT/hack/lib/buildah.sh"
source "$ROOT/hack/lib/cgroups.sh"
source "$ROOT/hack/lib/config.sh"
source "$ROOT/hack/lib/volumes.sh"

check_machine() {
  local advice="Or install Docker and kind, and start Docker."
  [[ $(uname) == Linux && $(type -P apt-get) ]] || die "the test cluster needs Debian or a system like it. $advice"
  ((EUID == 0)) || die "the test cluster needs root: run this with sudo. $advice"
  unshare --mount --net --pid --cgroup --fork true 2>/dev/null ||
    die "the test cluster needs to create namespaces: in a container, make it privileged. $advice"
  [[ -w /sys/fs/cgroup/cgroup.procs || -w /sys/fs/cgroup/memory ]] ||
    die "the test cluster needs writable cgroups under /sys/fs/cgroup. $advice"
  require_python
}

install_node_tools() {
  conda_install node "kubernetes-server=$KUBERNETES_VERSION" "kubernetes-node=$KUBERNETES_VERSION" \
    etcd coredns runc cni-plugins
}

install_system_packages() {
  apt_install containerd:containerd iptables:iptables nft:nftables conntrack:conntrack ip:iproute2 pgrep:procps \
    openssl:openssl catatonit:catatonit buildah:buildah mmdebstrap:mmdebstrap
}

host_address() { echo "$HOST_IP"; }

# A PID may be reused; together with the boot and the start time it names one process for good.
process_identity() {
  local stat; stat=$(cat "/proc/$1/stat" 2>/dev/null) || return
  echo "$1 $(</proc/sys/kernel/random/boot_id) $(cut -d' ' -f20 <<<"${stat##*) }")"
}

node_pid() {
  local recorded; recorded=$(cat "$STATE/launcher" 2>/dev/null) || return
  [[ $(process_identity "${recorded%% *}") == "$recorded" ]] && pgrep -P "${recorded%% *}"
}

on_node() {
  local pid; pid=$(node_pid) || die "the cluster is not running: run make up"
  nsenter --target "$pid" --all --wd="$PWD" "$@"
}

create_network() {
  ip netns add "$NAME"
  ip link add "$NAME" type veth peer name eth0 netns "$NAME"
  ip addr add "$HOST_IP/30" dev "$NAME"
  ip link set "$NAME" up
  ip -n "$NAME" addr add "$NODE_IP/30" dev eth0
  ip -n "$NAME" link set eth0 up
  ip -n "$NAME" link set lo up
  ip -n "$NAME" route add "$SERVICE_CIDR" dev eth0
  # The host has no route to pods, so they reach it under the node's address.
  ip netns exec "$NAME" iptables -t nat -A POSTROUTING -s "$POD_CIDR" -d "$HOST_IP" -j MASQUERADE
}

cluster_up() {
  [[ -f $STATE/ready ]] && node_pid >/dev/null && return
  say "Starting the cluster"
  cluster_down
  write_config
  create_network
  create_cgroups
  env -i PATH="$TOOLS/node/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" \
    setsid "$ROOT/hack/node" launch >"$STATE/log/node.log" 2>&1 </dev/null &
  process_identity $! >"$STATE/launcher"
  until_ok containerd containerd_answers
  load_pause_image
  until_ok "the node" kubectl wait node/node --for condition=Ready --timeout 1s
  until_ok "the default ServiceAccount" kubectl get serviceaccount default
  add_volumes
  touch "$STATE/ready"
}

containerd_answers() { node_pid && on_node test -S /run/containerd/containerd.sock && on_node ctr version; }

cluster_down() {
  ((EUID == 0)) || die "only root can remove the test cluster: run this with sudo"
  local pid
  if pid=$(node_pid); then kill -KILL "$pid"; until_ok "the node to stop" test ! -e "/proc/$pid"; fi
  ip link del "$NAME" 2>/dev/null || true
  ip netns del "$NAME" 2>/dev/null || true
  remove_cgroups
  rm -rf --one-file-system "$STATE"
}
