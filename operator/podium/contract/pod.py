"""Defines how the referee and the other containers of its pod find each other."""

from podium.contract.layouts import HOME
from podium.contract.views import Role

REFEREE = "referee"
CONTROL = "control"
CHECKED_IN = "checked in"
# A submitted image's pod has this init container. It checks the network, and puts SHELL in the control folder.
IMAGE_SETUP = "image-setup"
SHELL = "busybox"
NO_PIPES = "no"  # in the control folder's `pipes` file: the wrapper cannot see the referee's FIFOs
OOM_KILL = "oom"  # after an exit code: the kernel killed one of the container's processes for memory
# The referee's termination message while no submitted code runs. If it dies then, the submission did not signal it.
NO_SUBMITTED_CODE = "no submitted code was running"

# The operator's answer to the network check. A proxy that only accepts the connection does not give it.
CANARY_PATH = "/canary"
CANARY_ANSWER = "podium canary"

# Each program's container runs this script, which needs only sh. It checks in by writing its PID, and then stops
# itself until the referee has written a script and resumed it.
# It reads its cgroup's count of kills for memory (v2, then v1), because the runtime's OOMKilled can be late or lost.
# Ending with no exit code means that the container died, so it must outlive a signal to the program's process group.
# The program gets its own group where the image has setsid; elsewhere the trap covers SIGTERM.
# It redirects in a subshell, or its own "Killed" would go to the program's log.
WRAPPER = f"""\
podium_c={HOME}/{CONTROL}
count_kills() {{
  for podium_file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
    [ -r $podium_file ] && while read -r podium_key podium_value; do
      [ "$podium_key" = oom_kill ] && podium_kills=$podium_value
    done <$podium_file
  done
}}
echo {CHECKED_IN} >/dev/termination-log
echo $$ >$podium_c/pid
until [ -e $podium_c/script ]; do
  if [ -p $podium_c/exit ]; then echo yes; else echo {NO_PIPES}; fi >$podium_c/pipes
  kill -STOP $$
done
count_kills
podium_before=$podium_kills
trap : TERM
(exec $(command -v setsid) sh $podium_c/script </dev/null >$podium_c/stdout 2>$podium_c/stderr)
podium_code=$?
count_kills
[ "$podium_kills" = "$podium_before" ] || podium_code="$podium_code {OOM_KILL}"
echo $podium_code >$podium_c/exit
"""


def group_id(user_id: int, role: Role) -> int:
    """Returns the group of the role's container.

    All containers have one user, so that scoring can kill ingestion. Each has its own group, so that none can read
    another's files through /proc.
    """
    return user_id - 1 - list(Role).index(role)
