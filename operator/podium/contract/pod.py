"""Defines how the referee and the other containers of its pod find each other."""

from podium.contract.layouts import HOME
from podium.contract.views import Role

REFEREE = "referee"
CONTROL = "control"
CHECKED_IN = "checked in"

# Each program's container runs this script, which needs only sh. It checks in by writing its PID, and then stops
# itself until the referee has written a script and resumed it.
WRAPPER = f"""\
c={HOME}/{CONTROL}
echo {CHECKED_IN} >/dev/termination-log
echo $$ >$c/pid
until [ -e $c/script ]; do kill -STOP $$; done
sh $c/script </dev/null >$c/stdout 2>$c/stderr
echo $? >$c/exit
"""


def group_id(user_id: int, role: Role) -> int:
    """Returns the group of the role's container.

    All containers have one user, so that scoring can kill ingestion. Each has its own group, so that none can read
    another's files through /proc.
    """
    return user_id - 1 - list(Role).index(role)
