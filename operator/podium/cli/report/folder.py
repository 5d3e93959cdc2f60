"""Names a report's files, and writes them without touching anything else."""

from collections.abc import Mapping
from pathlib import Path

from podium.cli.errors import CommandError

PAGE = "report.html"
MARK = '<meta name="generator" content="podium report">'
_TEXTS = ("board.csv", "board.tex", "paired-tests.csv", "aggregations.csv", "methods.txt", "digests.json")
_FIGURES = ("scores", "ranks", "paired-tests", "aggregations", "public-private")
_PARTS = {PAGE, *_TEXTS, *(f"{name}.{ending}" for name in _FIGURES for ending in ("svg", "pdf"))}


def check(folder: Path) -> None:
    """Raises a CommandError unless the folder is new, is empty, or holds only an earlier report."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise CommandError(f"{folder} is a file. Give a folder with -d.")
    own = _PARTS if _is_report(folder / PAGE) else set()
    if others := sorted(path.name for path in folder.iterdir() if path.name not in own or path.is_dir()):
        listed = ", ".join(others[:5]) + (", ..." if len(others) > 5 else "")
        raise CommandError(f"{folder} holds files that are no part of a report: {listed}. Choose another with -d.")


def write(folder: Path, parts: Mapping[str, bytes]) -> None:
    """Replaces any earlier report. The page goes first, so that a rerun knows an interrupted one for a report."""
    assert _PARTS.issuperset(parts), "a rerun must know every part"
    folder.mkdir(parents=True, exist_ok=True)
    for name in sorted(_PARTS, key=lambda name: name == PAGE):
        (folder / name).unlink(missing_ok=True)
    for name in sorted(parts, key=lambda name: name != PAGE):
        (folder / name).write_bytes(parts[name])


def _is_report(page: Path) -> bool:
    if not page.is_file():
        return False
    with page.open("rb") as file:
        return MARK.encode() in file.read(1000)
