"""How the referee and the other containers of its pod find each other."""

from podium.contract.layouts import HOME
from podium.contract.views import Role

REFEREE = "referee"
CONTROL = "control"
CHECKED_IN = "checked in"

# All that an organiser's image has to run. It needs only sh, and stops itself until the referee wakes it.
WRAPPER = f"""\
c={HOME}/{CONTROL}
echo {CHECKED_IN} >/dev/termination-log
echo $$ >$c/pid
until [ -e $c/script ]; do kill -STOP $$; done
sh $c/script </dev/null >$c/stdout 2>$c/stderr
echo $? >$c/exit
"""


def group_id(user_id: int, role: Role) -> int:
    """One user, so scoring can kill ingestion. A group each, so that none can look into another through /proc."""
    return user_id - 1 - list(Role).index(role)
