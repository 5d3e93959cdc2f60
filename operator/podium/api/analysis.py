"""Defines the AnalysisRequest kind, through which the operator has a Job work over cases, and what both sides send."""

import base64
import json
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from podium.api.common import Model, Name, Object, PrinterColumn, Time, digest
from podium.api.leaderboard import Ties

METHOD = 1  # raise it when the same inputs give other numbers, so that stored results are no longer current
MAX_ENTRIES = 2000
MAX_REQUEST_BYTES = 1_200_000  # packed. etcd takes 1.5 MB
MAX_RESULT_BYTES = 250_000  # packed. It shares the Phase's status with the rows
CONTAINER = "analysis"


class Term(Model):
    """Says where the cases of one column of a board are."""

    column: str
    key: str
    """The heading in cases.csv."""
    other_key: str | None = None
    """The heading to take if no entry has `key`."""
    phase: str
    children: list[str] = []
    """Their runs have the cases, unless the run of `phase` has."""
    ties: Ties | None = None
    """Set if entries are ranked on each case, and the column is the mean of those ranks."""
    ascending: bool = False
    """With `ties`: a lower score on a case is better."""
    scores: list[float | None] = []
    """Without `ties`: each entry's value in the column."""

    @property
    def keys(self) -> list[str]:
        return [self.key, *([self.other_key] if self.other_key else [])]


class Target(Model):
    """Describes a column that gets intervals, as a weighted sum of others."""

    column: str
    ascending: bool
    weights: dict[str, float]
    """By the columns of terms. Empty if it is no such sum."""


class BoardRequest(Model):
    """Holds all that one board's analysis depends on. Each list has one item for each standing entry."""

    method: int = METHOD
    view: str
    """Tells boards apart that pick their entries differently."""
    submissions: list[str]
    baselines: list[bool]
    folders: list[dict[str, str]]
    """The folders of its runs on the volume, by Phase. No run overwrites another's, so they stand for the content."""
    terms: list[Term]
    level: float | None = None
    order: Target | None = None
    """The column for whose ranks intervals are wanted."""
    shown: Target | None = None
    """The column for whose values they are."""

    @cached_property
    def digest(self) -> str:
        return digest(self.json_dict(), 32)


class Note(Model):
    """Says what an analysis could not do, or had to assume."""

    text: str
    """For all who see the board. It names no entry, case or column, and may be empty."""
    advice: str = ""
    """For organisers."""


def worded(notes: Iterable[Note]) -> list[str]:
    """Returns the notes for organisers. Those with one text become one."""
    advice: dict[str, dict[str, None]] = {}
    for note in notes:
        advice.setdefault(note.text, {})[note.advice] = None
    return [" ".join(filter(None, [text, *own])) for text, own in advice.items()]


NO_WIDTH = Note(text="An interval of no width means only that all of an entry's cases agree.")


class BoardResult(Model):
    """Answers one BoardRequest."""

    digest: str
    submissions: list[str]
    mean_ranks: dict[str, list[float]] = {}
    """By column. A column is left out if no entry has its cases."""
    ranks: dict[int, tuple[int, int]] = {}
    """The best and the worst rank, by position in `submissions`."""
    bounds: dict[int, tuple[float, float]] = {}
    """Likewise, the lowest and the highest value."""
    notes: list[Note] = []


def pack(models: Sequence[Model]) -> str:
    """Returns requests or results as one short line: base64 of zlib of JSON."""
    text = json.dumps([model.json_dict() for model in models], separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def unpack_requests(packed: str) -> list[BoardRequest]:
    return [BoardRequest.model_validate(each) for each in json.loads(zlib.decompress(base64.b64decode(packed)))]


@lru_cache(32)
def unpack_results(packed: str) -> list[BoardResult]:
    """Returns none if the text is damaged, so that they are computed again."""
    try:
        return [BoardResult.model_validate(each) for each in json.loads(zlib.decompress(base64.b64decode(packed)))]
    except (ValueError, TypeError, zlib.error):
        return []


class AnalysisStatus(Model):
    """Holds what the last analysis of a Phase's cases gave."""

    job: str
    """Its Job."""
    end_time: Time
    """When it ended."""
    results: str | None = None
    """The last results, packed. Each names the digest of its inputs, and counts only for those."""
    failure: str | None = None
    """Why it failed. It is tried again, less and less often."""
    failures: int | None = None
    """How many have failed in a row."""


class AnalysisRequestSpec(Model):
    """Says what to analyse."""

    job: Name
    """The Job that is to answer."""
    boards: str
    """The standing entries of each board, and where their cases are, packed."""


class AnalysisRequestStatus(Model):
    """Holds the Job's answer."""

    job: str | None = None
    """The Job that wrote it."""
    results: str | None = None
    """A few numbers for each entry, packed."""


class AnalysisRequest(Object):
    """The operator's latest request to analyse the cases of the Phase of this name. Only that Job writes its status."""

    short_names = ("areq",)
    categories = ()  # `kubectl get podium` must work under a Role that does not name this kind
    printer_columns = (
        PrinterColumn(name="Job", json_path=".spec.job"),
        PrinterColumn(name="Answered by", json_path=".status.job"),
    )

    spec: AnalysisRequestSpec
    """What the operator asks."""
    status: AnalysisRequestStatus = AnalysisRequestStatus()
    """What the Job found."""
