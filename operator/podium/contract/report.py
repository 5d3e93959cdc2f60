"""Defines the referee's report. A newer operator reads an older referee's, so fields are only ever added."""

import base64
import json
import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Literal, Self

from podium.contract.reasons import Reason

VERSION = 1
# A packed score takes 10 bytes. This many leave room for the rest of a report in a pod of four containers.
MAX_COLUMNS = 220
DIGEST_LENGTH = 16
PREDICTED = "Predicted"  # the reason in the report of a prediction pod that scoring is to follow


@dataclass(frozen=True)
class Report:
    """Holds how a run ended and its scores. The referee sends it as its termination message."""

    reason: str
    message: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    scores_truncated: bool = False
    seconds: float = 0  # how long programs ran
    media: dict[str, str] = field(default_factory=dict)  # by kind, within the run's folder
    predictions_saved: bool = False  # they were saved in full, as scoring got them
    network_isolated: bool | None = None
    version: int = VERSION
    packed_scores: str = ""  # the plan's columns by position, where their names would not fit
    has_every_column: bool = False  # with scores_truncated: a column that is not here was not in the scores file
    digests: dict[str, str] = field(default_factory=dict)  # by slot
    lifted_folder: str = ""
    kept_folder: str = ""
    has_second_try: bool = False  # a second try may treat the top folder the other way
    revealed: Literal["", "score", "nothing"] = ""  # what a failed run showed; empty if that is not known
    died: str = ""  # with OutOfMemory: the container that ended with no exit code, from which that was inferred
    invalid_file: bool = False  # the message is the text of scoring's invalid.txt
    excused: str = ""  # with PREDICTED: the reason of a failure that the Phase scores in spite of. `message` tells it
    unused: list[str] = field(default_factory=list)  # what the submission holds for an environment that it did not get
    saved_bytes: int = 0  # of the run's folder on the volume
    space: list[int] | None = None  # the volume's Space

    @property
    def predicted(self) -> bool:
        return self.reason == PREDICTED

    @property
    def succeeded(self) -> bool:
        return self.reason == Reason.SCORED

    def dumps(self) -> str:
        values = list(asdict(self).items())
        first_release = values.index(("version", self.version)) + 1
        # Later fields are left out when empty, to keep the room for scores.
        kept = dict(values[:first_release]) | {name: value for name, value in values[first_release:] if value}
        text = json.dumps(kept, separators=(",", ":"), ensure_ascii=False)
        return text.encode(errors="replace").decode()  # a message may quote a file name that is not UTF-8

    @classmethod
    def loads(cls, text: str) -> Self | None:
        try:
            values = json.loads(text)
            return cls(**{item.name: values[item.name] for item in fields(cls) if item.name in values})
        except (ValueError, TypeError):
            return None

    def within(self, size: int, first: Iterable[str]) -> Self:
        """Returns this report cut to at most `size` bytes. It keeps the scores named in `first` before any others."""
        report = replace(self, scores={})
        without_scores = size // 2 if self.scores and not self.packed_scores else size
        while report.message and len(report.dumps().encode()) > without_scores:
            report = replace(report, message=shorten(report.message))
        room = size - len(report.dumps().encode())
        kept = {}
        for key in dict.fromkeys([*(key for key in first if key in self.scores), *self.scores]):
            cost = len(json.dumps({key: self.scores[key]}, separators=(",", ":"), ensure_ascii=False).encode()) - 1
            if cost <= room:
                kept[key] = self.scores[key]
                room -= cost
        return replace(report, scores=kept, scores_truncated=len(kept) < len(self.scores))

    def packed(self, size: int, columns: Sequence[str]) -> Self:
        """Returns this report in at most `size` bytes, with every one of `columns`. `unpacked` reads it.

        If their names do not fit, it packs the columns' scores by position.
        """
        if not (by_name := self.within(size, columns)).scores_truncated:
            return by_name
        values = struct.pack(f"<{len(columns)}d", *(self.scores.get(key, math.nan) for key in columns))
        others = {key: value for key, value in self.scores.items() if key not in columns}
        packed = base64.b85encode(values).decode()
        return replace(self, scores=others, packed_scores=packed, has_every_column=True).within(size, [])

    def unpacked(self, columns: Sequence[str]) -> Self:
        """Returns this report with its packed scores under their columns' names."""
        if not self.packed_scores:
            return self
        values = struct.unpack(f"<{len(columns)}d", base64.b85decode(self.packed_scores))
        scores = {key: value for key, value in zip(columns, values, strict=True) if not math.isnan(value)}
        return replace(self, scores=scores | self.scores, packed_scores="")


def shorten(message: str) -> str:
    """Drops a quarter of a message: the start of the text that it quotes or, if it quotes none, its own end."""
    summary, _, quote = message.partition("\n")
    return f"{summary}\n{quote[len(quote) // 4 + 1 :]}" if quote else summary[: len(summary) * 3 // 4]


def size_limit(containers: int) -> int:
    """Returns a termination message's limit in bytes. The kubelet allows one 4 KiB, and a whole pod 12 KiB."""
    return min(4096, 12288 // containers)
