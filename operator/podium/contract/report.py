"""What the referee answers. A newer operator reads an older referee's report, so fields are only ever added."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Self

from podium.contract.reasons import Reason

VERSION = 1


@dataclass(frozen=True)
class Report:
    reason: str
    message: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    scores_truncated: bool = False
    seconds: float = 0  # how long programs ran
    media: dict[str, str] = field(default_factory=dict)  # by kind, within the run's folder
    predictions_saved: bool = False  # whole, as scoring got them
    network_isolated: bool | None = None
    version: int = VERSION

    @property
    def succeeded(self) -> bool:
        return self.reason == Reason.SCORED

    def dumps(self) -> str:
        text = json.dumps(asdict(self), separators=(",", ":"), ensure_ascii=False)
        return text.encode(errors="replace").decode()  # a message may quote a file name that is not UTF-8

    @classmethod
    def loads(cls, text: str) -> Self | None:
        try:
            found = json.loads(text)
            return cls(**{known.name: found[known.name] for known in fields(cls) if known.name in found})
        except (ValueError, TypeError):
            return None

    def within(self, size: int, first: Iterable[str]) -> Self:
        """This report in at most `size` bytes. It keeps the scores named `first` before any others."""
        report = replace(self, scores={})
        while report.message and len(report.dumps().encode()) > (size // 2 if self.scores else size):
            summary, _, quote = report.message.partition("\n")
            shorter = f"{summary}\n{quote[len(quote) // 4 + 1 :]}" if quote else summary[: len(summary) * 3 // 4]
            report = replace(report, message=shorter)
        room = size - len(report.dumps().encode())
        kept = {}
        for key in dict.fromkeys([*(key for key in first if key in self.scores), *self.scores]):
            cost = len(json.dumps({key: self.scores[key]}, separators=(",", ":"), ensure_ascii=False).encode()) - 1
            if cost <= room:
                kept[key] = self.scores[key]
                room -= cost
        return replace(report, scores=kept, scores_truncated=len(kept) < len(self.scores))


def size_limit(containers: int) -> int:
    """The kubelet gives a termination message 4 KiB, and a whole pod 12."""
    return min(4096, 12288 // containers)
