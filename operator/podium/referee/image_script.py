"""Writes the script with which a static BusyBox starts a submitted image's own command."""

import shlex

from podium.contract.plan import PlannedImage

_ROOT_NAMES = ("", "0", "root")
# The runtime sets HOME to / for a user that the image does not know. Packages and weights may be in its USER's home.
_HOME = """\
if [ "${{HOME:-/}}" = / ]; then
  export HOME=/tmp
  [ -n {user} ] && [ -r /etc/passwd ] && while IFS=: read -r podium_name _ podium_id _ _ podium_home _; do
    case {user} in
      "$podium_name" | "$podium_id") [ "$podium_home" != / ] && [ -x "$podium_home" ] && HOME=$podium_home ;;
    esac
  done </etc/passwd
fi"""
# BusyBox would run its own sh, ls and so on in place of the image's, unless it is given a path.
_FIND = """\
podium_program=$(which -- {name}) || {{ echo {name}: not found on the PATH of the image >&2; exit 127; }}"""


def image_script(image: PlannedImage) -> str:
    """Returns the script. It stays in the folder where the container started, which is the image's WORKDIR."""
    program, *arguments = image.command
    name = shlex.quote(program)
    variables = ["env", "--", *map(shlex.quote, image.env)] if image.env else []
    return "\n".join(
        [
            'export PYTHONUNBUFFERED="${PYTHONUNBUFFERED-1}" USER="${USER:-podium}"',
            _HOME.format(user=shlex.quote(own_user(image))),
            f"podium_program={name}" if "/" in program else _FIND.format(name=name),
            " ".join(["exec", *variables, '"$podium_program"', *map(shlex.quote, arguments)]) + "\n",
        ]
    )


def own_user(image: PlannedImage) -> str:
    """Returns the name or the number in the image's USER. It is empty for root."""
    user = image.user.partition(":")[0]
    return "" if user in _ROOT_NAMES else user
