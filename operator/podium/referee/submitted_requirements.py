"""Reads a submission's requirements.txt, and builds the command that installs it without running any of its code."""

import hashlib
import json
import re
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from podium.contract import volume
from podium.contract.install import SubmittedRequirements
from podium.contract.network import Network
from podium.contract.plan import Installation, SourceKind
from podium.contract.reasons import Failure, Reason
from podium.referee import requirements
from podium.referee.logs import printable
from podium.referee.submission import check_unpacked, requirements_file
from podium.store import metadata
from podium.store.limits import readable_size

MAX_BYTES = 1 << 20
MAX_LINES = 1000
_HASH = re.compile(r"\s+--hash[= ]\s*(sha\d+:[0-9a-fA-F]+)")
# pip takes a name with one of these endings for a file.
_FILE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.(gz|bz2|xz|lz|lzma))$", re.IGNORECASE)
_UNREACHABLE = re.compile(r"Retrying \(Retry|ConnectionError|ReadTimeoutError|too many 5\d\d error")
# With --target, pip ignores what the image has, and would fetch PyTorch again for a package that needs it. So it first
# works out what is missing. A pip before 22.2 cannot, and installs everything.
_SCRIPT = """\
podium_target=$1
shift
set -- python -m pip install --disable-pip-version-check --no-input --no-cache-dir --retries 2 --only-binary :all: "$@"
case $(python -m pip install --help) in
  *--report*) ;;
  *) exec "$@" --target "$podium_target" -r wanted.txt ;;
esac
"$@" --dry-run --report report.json -r wanted.txt || exit
python -c 'import json
for item in json.load(open("report.json", "rb"))["install"]: print("{name}=={version}".format(**item["metadata"]))
' >missing.txt || exit
[ -s missing.txt ] || exit 0
exec "$@" --no-deps --target "$podium_target" -r missing.txt
"""


def read(source: Path, kind: SourceKind, needs_metadata: bool, filename: str | None = None) -> list[str]:
    """Returns the requirements in one spelling and order, so that files which mean the same are equal."""
    if kind == "upload":
        check_unpacked(source, filename)
    path = requirements_file(source / volume.CONTENT if kind == "upload" else source)
    if not path or (needs_metadata and not metadata.find(path.parent)):
        return []
    if path.stat().st_size > MAX_BYTES:
        raise _refused(f"is over {readable_size(MAX_BYTES)}. List only the packages that the code imports.")
    return parse(path.read_bytes())


def parse(data: bytes) -> list[str]:
    try:
        text = data.decode(json.detect_encoding(data))  # PowerShell's `pip freeze >` writes UTF-16
    except UnicodeDecodeError:
        raise _refused("is not readable text. Save it as UTF-8.") from None
    lines = requirements.lines_of(text, ignore_pins=False)
    if len(lines) > MAX_LINES:
        raise _refused(f"has over {MAX_LINES:,} lines. List only the packages that the code imports.")
    return sorted({_checked(line) for line in lines})


def _checked(line: str) -> str:
    """Returns the line as pip is to read it. Only a name on the index passes: no option, path, URL or ${VARIABLE}."""
    if line.startswith("-"):
        raise _refused("has an option, and packages come only from the organiser's index. Remove it.", line)
    try:
        requirement = Requirement(_HASH.sub("", line))
    except InvalidRequirement:
        requirement = None
    if "://" in line or (requirement and (requirement.url or _FILE.search(requirement.name))):
        raise _refused("names a file or a URL, and packages come only from the organiser's index. Give a name.", line)
    if not requirement or not line.isascii() or re.search(r"\$|\s-", str(requirement)):
        raise _refused("has a line that is not a package, such as scipy or scipy==1.14.1. Correct it.", line)
    requirement.name = canonicalize_name(requirement.name)
    return " ".join([str(requirement), *sorted(f"--hash={value.lower()}" for value in _HASH.findall(line))])


def key(lines: list[str], image: str, index_url: str | None) -> str:
    return hashlib.sha256(json.dumps([lines, image, index_url]).encode()).hexdigest()[:24]


def prepare(installation: Installation, folder: Path) -> list[str]:
    """Writes the list for pip, which gets no other file of the submission, and returns the command."""
    (folder / "wanted.txt").write_text("".join(f"{line}\n" for line in installation.packages), "utf-8")
    return ["sh", "-c", _SCRIPT, "install", "$output", *requirements.index_options(installation.index_url)]


def failure_message(output: str, network: Network) -> str:
    advice = "Correct requirements.txt. Each package needs a wheel on the organiser's index, for the Phase's Python."
    if _UNREACHABLE.search(output):
        advice = "The organiser's index could not be reached. Submit again later, or tell the organiser."
    return requirements.failure_message(output, network, advice)


def too_large(rules: SubmittedRequirements) -> Failure:
    limit = readable_size(rules.max_bytes)
    return Failure(Reason.TOO_LARGE, f"Its requirements take over {limit} once installed. Ask for fewer packages.")


def _refused(problem: str, line: str = "") -> Failure:
    return Failure(Reason.REQUIREMENTS_FAILED, f"requirements.txt {problem}\n{printable(line)[:300]}".rstrip())
