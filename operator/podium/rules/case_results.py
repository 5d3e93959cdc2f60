"""Merges the stored analysis of a Phase's cases into its board. The operator, the site and the CLI all do it here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from podium.api.analysis import MAX_ENTRIES, BoardRequest, BoardResult, Note, unpack_results
from podium.api.leaderboard import Leaderboard, Row
from podium.api.phase import Phase
from podium.rules.case_requests import assumptions, interval_column, request_for
from podium.rules.entries import Entry

# Pending: there are no numbers for these entries yet. Outdated: the rows are those of the last analysis.
Progress = Literal["Current", "Pending", "Outdated"]

_TOO_MANY = Note(
    text="This board has too many entries for its cases to be analysed.",
    advice=f"The limit is {MAX_ENTRIES:,}, baselines included.",
)


@dataclass(frozen=True)
class StoredResults:
    """Holds what a Phase tells about its board's cases."""

    children: Sequence[str] = ()
    results: Sequence[BoardResult] = ()
    failure: str | None = None

    @classmethod
    def of(cls, phase: Phase) -> Self:
        status, children = phase.status.analysis, sorted(child.phase for child in phase.spec.children)
        results = unpack_results(status.results) if status and status.results else ()
        return cls(children, results, status.failure if status else None)


@dataclass(frozen=True)
class Analysis:
    """Tells how far a board's mean ranks and intervals are, and what they mean."""

    progress: Progress = "Current"
    level: float | None = None  # None if the board has no `uncertainty`
    column: str | None = None  # the one that `low` and `high` are about. None if it is hidden from the viewer
    notes: Sequence[Note] = ()
    failure: str | None = None  # of the last attempt, unless the numbers are current
    request: BoardRequest | None = field(default=None, repr=False)  # for the entries that stand now, if any can be made


@dataclass(frozen=True)
class Merged:
    """Holds the entries to rank, with their mean ranks, and the intervals of their rows."""

    standing: Sequence[Entry]
    analysis: Analysis | None = None
    unknown: frozenset[str] = frozenset()  # the columns that lack a mean rank over cases
    intervals: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # Row's fields, by Submission

    def with_intervals(self, rows: list[Row]) -> list[Row]:
        return [_with_interval(row, own) if (own := self.intervals.get(row.submission)) else row for row in rows]


def _with_interval(row: Row, own: Mapping[str, float]) -> Row:
    """Widens the ranks to hold the row's own, which rounded scores and `thenBy` can put outside them."""
    if row.rank and "rank_low" in own:
        own = {**own, "rank_low": min(own["rank_low"], row.rank), "rank_high": max(own["rank_high"], row.rank)}
    return row.model_copy(update=own)


def merge(
    leaderboard: Leaderboard, phase: str, standing: Sequence[Entry], entries: Sequence[Entry], stored: StoredResults
) -> Merged:
    """Takes a result only if it has the digest of its entries as they are now.

    A board that is ordered over cases has no order without one. So while it waits, it keeps the entries of the last
    result, provided that all of them still compete and none was rescored.
    """
    if not leaderboard.uses_cases:
        return Merged(standing)
    level = leaderboard.uncertainty.level if leaderboard.uncertainty else None
    analysis = Analysis(level=level, column=interval_column(leaderboard).name if level else None)
    if not standing or len(standing) > MAX_ENTRIES:
        return _merged(leaderboard, standing, replace(analysis, notes=[_TOO_MANY] if standing else []), None)
    request = request_for(leaderboard, phase, stored.children, standing)
    analysis = replace(analysis, request=request)
    if result := next((each for each in stored.results if each.digest == request.digest), None):
        return _merged(leaderboard, standing, analysis, result)
    analysis = replace(analysis, progress="Pending", failure=stored.failure)
    if any(column.over_cases for column in leaderboard.needed_for(leaderboard.sort_names)):
        competing = {entry.name: entry for entry in entries if entry.competes}
        for result in (each for each in stored.results if each.mean_ranks):
            earlier = [competing[name] for name in result.submissions if name in competing]
            if request_for(leaderboard, phase, stored.children, earlier).digest == result.digest:
                return _merged(leaderboard, earlier, replace(analysis, progress="Outdated"), result)
    return _merged(leaderboard, standing, analysis, None)


def _merged(
    leaderboard: Leaderboard, standing: Sequence[Entry], analysis: Analysis, result: BoardResult | None
) -> Merged:
    mean_ranks = result.mean_ranks if result else {}
    unknown: set[str] = set()
    for column in leaderboard.needed_for([column.name for column in leaderboard.columns]):
        if (column.over_cases and column.name not in mean_ranks) or unknown.intersection(column.inputs):
            unknown.add(column.name)
    if any(column.over_cases for column in leaderboard.columns):
        standing = [
            replace(entry, mean_ranks={name: values[index] for name, values in mean_ranks.items()})
            for index, entry in enumerate(standing)
        ]
    if not result:
        return Merged(standing, analysis, frozenset(unknown))
    intervals: dict[str, dict[str, float]] = {}
    for fields, pairs in ((("rank_low", "rank_high"), result.ranks), (("low", "high"), result.bounds)):
        for index, pair in pairs.items():
            intervals.setdefault(result.submissions[index], {}).update(zip(fields, pair, strict=True))
    notes = [*result.notes, *(_unpicked(leaderboard, standing) if mean_ranks else ())]
    notes += [Note(text="", advice=advice) for advice in assumptions(leaderboard)]
    return Merged(standing, replace(analysis, notes=notes), frozenset(unknown), intervals)


def _unpicked(leaderboard: Leaderboard, standing: Sequence[Entry]) -> Iterator[Note]:
    """Tells of entries that were scored before the board ranked over cases, and so may lack the score that picks."""
    picking = leaderboard.needed_for(leaderboard.sort_names[:1]) if leaderboard.takes_the_best else []
    for key in dict.fromkeys(column.key for column in picking if column.over_cases):
        ranked = (entry for entry in standing if not entry.baseline)
        if count := sum(all(key not in scores for scores in (entry.scores or {}).values()) for entry in ranked):
            yield Note(
                text="Some entries may not be their participant's best.",
                advice=f"Entries without the score {key!r}, which picks that: {count}. Rescore the Phase.",
            )
