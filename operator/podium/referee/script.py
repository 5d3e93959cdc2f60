"""Turns a program's commands into the shell script that its container runs."""

import re
import shlex
from collections.abc import Mapping, Sequence

from podium.contract.views import View

Commands = list[list[str]]  # each command is a list of words

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_PYTHONS = ("2.7", *(f"3.{minor}" for minor in range(4, 21)))
# A program's `pip install` goes to the user site, which Python puts on its path only if it exists when Python starts.
_USER_SITE = (
    'podium_base="${PYTHONUSERBASE:-$HOME/.local}"',
    f"""mkdir -p {" ".join(f'"$podium_base/lib/python{version}/site-packages"' for version in _PYTHONS)} 2>/dev/null""",
    'PATH="$PATH:$podium_base/bin"',
)


def expand(word: str, variables: Mapping[str, str], inside_words: bool = False) -> str:
    """Replaces $name and ${name}. Names that the layout does not know stay as they are."""
    if inside_words:
        names = "|".join(sorted(variables, key=len, reverse=True))
        return re.sub(rf"\$({names})", lambda match: variables[match[1]], word)
    return _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], match[0]), word)


def script(
    commands: Commands,
    view: View,
    root: str,
    tmp: str,
    inside_words: bool = False,
    packages: Sequence[str] = (),
    user_site: bool = False,
) -> str:
    """Returns a script that sets the view's variables and runs the commands in order, until one fails.

    Of the folders in `packages`, the last is searched first.
    """
    variables = {name: f"{root}/{place}" for name, place in view.variables.items()}
    # Every word is quoted, so the shell interprets none of them.
    lines = [shlex.join(expand(word, variables, inside_words) for word in words) for words in commands]
    prefixes = [
        *([("PYTHONPATH", f"{root}/{view.python_path}")] if view.python_path else []),
        *(pair for folder in packages for pair in (("PYTHONPATH", folder), ("PATH", f"{folder}/bin"))),
    ]
    return "\n".join(
        [
            *(f"export PODIUM_{name.upper()}={shlex.quote(path)}" for name, path in variables.items()),
            f'export PYTHONUNBUFFERED=1 TMPDIR={shlex.quote(tmp)} USER="${{USER:-podium}}"',
            *(f'export {name}={shlex.quote(path)}"${{{name}:+:${name}}}"' for name, path in prefixes),
            '[ -w "$HOME" ] || export HOME="$TMPDIR"',
            *(_USER_SITE if user_site else ()),
            f"cd {shlex.quote(f'{root}/{view.workdir}')} || exit",
            *(f"(exec {line}) || exit" for line in lines[:-1]),
            f"exec {lines[-1]}\n",
        ]
    )
