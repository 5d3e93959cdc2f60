"""Builds the command that installs a program's Python requirements with its own image's pip."""

import re
from pathlib import Path

from podium.contract.plan import Installation
from podium.contract.reasons import Failure, Reason

# The script skips packages that the image already has, so that they need no index and no second copy shadows them.
_SCRIPT = """\
cd "$1" || exit
: >.podium-missing.txt
while IFS= read -r line; do
  case $line in
    -*) false ;;
    *) python -m pip install --quiet --no-index "$line" >/dev/null 2>&1 ;;
  esac || printf '%s\\n' "$line" >>.podium-missing.txt
done <.podium-wanted.txt
[ -s .podium-missing.txt ] || exit 0
shift
exec python -m pip install --disable-pip-version-check --no-cache-dir --retries 2 -r .podium-missing.txt "$@"
"""
_PINNED = re.compile(r"^([A-Za-z0-9][\w.-]*\s*(?:\[[^\]]*\])?)\s*\(?\s*[<>=!~][^;]*(;.*)?$")


def lines_of(text: str, ignore_pins: bool) -> list[str]:
    """Returns a requirements file's lines without comments and, with `ignore_pins`, without versions or hashes."""
    joined = re.sub(r"\\\r?\n", " ", text)
    lines = [line for raw in joined.splitlines() if (line := re.sub(r"(^|\s)#.*", "", raw).strip())]
    if not ignore_pins:
        return lines
    return [_PINNED.sub(r"\1\2", re.sub(r"\s+--hash[= ]\S+", "", line)).strip() for line in lines]


def prepare(installation: Installation, program: Path) -> list[str]:
    """Writes the list of requirements into the program's folder, and returns the command."""
    text, folder = "", Path()
    if installation.file:
        folder = Path(installation.file).parent
        try:
            text = (program / installation.file).read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            message = (
                f"{installation.file} is not in the program's source, or is not UTF-8 text. Correct requirements.file."
            )
            raise Failure(Reason.REQUIREMENTS_FAILED, message) from error
    lines = lines_of("\n".join([text, *installation.packages]), installation.ignore_pins)
    (program / folder / ".podium-wanted.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    options = ["--target", "$output"]
    if installation.index_url:
        options += ["--index-url", installation.index_url]
        if installation.index_url.startswith("http:"):
            options += ["--trusted-host", installation.index_url.split("/")[2].rpartition("@")[2]]
    return ["sh", "-c", _SCRIPT, "install", f"./{folder}", *options]
