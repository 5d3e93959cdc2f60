"""Installs a program's Python requirements, with its own image's pip."""

import re
from pathlib import Path

from podium.contract.plan import Installation
from podium.contract.reasons import Failure, Reason

# What the image has already is left out, so that it needs no index and is not shadowed by a second copy.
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
    joined = re.sub(r"\\\r?\n", " ", text)
    lines = [line for raw in joined.splitlines() if (line := re.sub(r"(^|\s)#.*", "", raw).strip())]
    if not ignore_pins:
        return lines
    return [_PINNED.sub(r"\1\2", re.sub(r"\s+--hash[= ]\S+", "", line)).strip() for line in lines]


def prepare(wanted: Installation, program: Path) -> list[str]:
    """Writes the list into the program's folder, and returns the command."""
    text, folder = "", Path()
    if wanted.file:
        folder = Path(wanted.file).parent
        try:
            text = (program / wanted.file).read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            message = f"{wanted.file} is not in the program's source, or is not UTF-8 text. Correct requirements.file."
            raise Failure(Reason.REQUIREMENTS_FAILED, message) from error
    lines = lines_of("\n".join([text, *wanted.packages]), wanted.ignore_pins)
    (program / folder / ".podium-wanted.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    options = ["--target", "$output"]
    if wanted.index_url:
        options += ["--index-url", wanted.index_url]
        if wanted.index_url.startswith("http:"):
            options += ["--trusted-host", wanted.index_url.split("/")[2].rpartition("@")[2]]
    return ["sh", "-c", _SCRIPT, "install", f"./{folder}", *options]
