"""Lays out the bars that show a leaderboard's intervals. All positions are percentages of a cell's width."""

from collections.abc import Sequence
from dataclasses import dataclass

from podium.site.schemas.boards import RowView


@dataclass(frozen=True)
class Bar:
    """Holds where an interval starts and ends, and where the entry's own value is."""

    start: float
    end: float
    point: float


class Scales:
    """Gives all rows of one page the same scales, so that their bars can be compared."""

    def __init__(self, rows: Sequence[RowView], column: str | None) -> None:
        self._column = column or ""
        self._ranks = _extent([rank for row in rows for rank in (row.rank_low, row.rank_high)])
        self._scores = _extent([score for row in rows for score in (row.low, row.high)])

    @property
    def has_ranks(self) -> bool:
        return bool(self._ranks)

    @property
    def has_scores(self) -> bool:
        return bool(self._scores)

    def rank_bar(self, row: RowView) -> Bar | None:
        return _bar(self._ranks, row.rank_low, row.rank_high, row.rank)

    def score_bar(self, row: RowView) -> Bar | None:
        return _bar(self._scores, row.low, row.high, row.scores.get(self._column))


def _extent(values: Sequence[float | None]) -> list[float]:
    known = [value for value in values if value is not None]
    return [min(known), max(known)] if known else []


def _bar(scale: Sequence[float], low: float | None, high: float | None, value: float | None) -> Bar | None:
    if low is None or high is None or value is None:
        return None
    first, last = scale
    return Bar(
        *(round(100 * (each - first) / (last - first), 1) if last > first else 50 for each in (low, high, value))
    )
