"""Reads invalid.txt, with which a scoring program blames the submission."""

import json
import os

from podium.contract.reasons import Failure, Reason
from podium.contract.volume import INVALID_FILE
from podium.referee import scores
from podium.referee.logs import printable
from podium.referee.trees import Tree, tolerating_change

MAX_BYTES = 2000  # as JSON, so that the report of any pod has room for all of it
_CUT = " [The rest was cut.]"
_NO_TEXT = "Scoring refused the submission, and did not say why. Check that it has the expected form."


class InvalidFile(Failure):
    """Ends a run with the text of invalid.txt."""

    def __init__(self, text: str) -> None:
        super().__init__(Reason.INVALID_SUBMISSION, text)


def read(output: Tree) -> InvalidFile | None:
    """Returns the failure, if scoring wrote the file. A link counts as an empty file: it could lead to the answers."""
    if not (names := _named(output, INVALID_FILE)):
        return None
    data = b""
    with tolerating_change(), output.open((names[0],)) as file:
        data = file.read(16 * MAX_BYTES)
    text = printable(data.decode("utf-8-sig", "replace"))
    text = "".join(letter if letter.isprintable() or letter in "\n\t" else " " for letter in text).strip()
    return InvalidFile(_bounded(text) or _NO_TEXT)


def discard_scores(output: Tree) -> None:
    """Deletes the scores of a run that costs no quota, since its participant may read its output."""
    for name in _named(output, *scores.FILES):
        with tolerating_change(), output.folder(()) as folder:
            os.unlink(name, dir_fd=folder)


def _named(output: Tree, *wanted: str) -> list[str]:
    with tolerating_change(), output.folder(()) as folder:
        return sorted((name for name in os.listdir(folder) if name.lower() in wanted), reverse=True)
    return []


def _bounded(text: str) -> str:
    def fits(candidate: str) -> bool:
        return len(json.dumps(candidate, ensure_ascii=False).encode()) <= MAX_BYTES

    if fits(text):
        return text
    text = text[:MAX_BYTES]
    while not fits(text + _CUT):
        text = text[:-10]
    return text.rstrip() + _CUT
