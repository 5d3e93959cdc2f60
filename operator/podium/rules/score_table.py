"""Fills in a leaderboard's columns for some entries, and tells which entries lack a score that a column needs."""

from collections.abc import Iterable, Sequence

from podium.api.leaderboard import Column, Leaderboard
from podium.rules import ranking
from podium.rules.entries import Entry

Table = dict[str, tuple[Column, ranking.Values]]


def table_of(leaderboard: Leaderboard, names: list[str], phase: str, entries: Sequence[Entry]) -> Table:
    """Returns each entry's value in the named columns, and in those that they are computed from."""
    table: Table = {}
    for column in leaderboard.needed_for(names):
        if column.over_cases:
            values = _over_cases(column, phase, entries)
        elif column.computed:
            values = ranking.compute(column.computed, [table[name] for name in column.inputs])
        else:
            source, key = column.phase or phase, column.key
            values = [(entry.scores or {}).get(source, {}).get(key) for entry in entries]
        table[column.name] = column, values
    return table


def _over_cases(column: Column, phase: str, entries: Sequence[Entry]) -> list[float | None]:
    """Returns the standing entries' mean ranks over cases.

    A participant's own entries have none. To pick among them, they are ranked by each run's score of that name.
    """
    assert column.computed, "it ranks over cases"
    if any(entry.mean_ranks is not None for entry in entries):
        return [(entry.mean_ranks or {}).get(column.name) for entry in entries]
    scores = [entry.scores or {} for entry in entries]
    with_children = {run for entry in entries if entry.phase == phase for run in entry.scores or ()}
    runs = [column.phase] if column.phase else sorted({phase, *with_children})
    of_one_run = Column(name=column.key, order=column.computed.case_order)
    series = [(of_one_run, [each.get(run, {}).get(column.key) for each in scores]) for run in runs]
    return ranking.compute(column.computed, series)


def cells(table: Table, names: list[str], index: int) -> dict[str, float]:
    """Returns one entry's values, without the missing ones."""
    return {name: value for name in names if (value := table[name][1][index]) is not None}


def row_keys(table: Table, names: list[str]) -> list[tuple[float, ...]]:
    """Returns a key for each entry, such that lower is better in the named columns."""
    return list(zip(*(ranking.sort_keys(table[name][1], table[name][0]) for name in names), strict=True))


def best_first(leaderboard: Leaderboard, names: list[str], phase: str, entries: Sequence[Entry]) -> list[Entry]:
    """Sorts the entries by the named columns. A rank column ranks them among themselves. Equals keep their order."""
    if len(entries) < 2:
        return list(entries)
    keys = row_keys(table_of(leaderboard, names, phase, entries), names)
    return [entries[index] for index in sorted(range(len(entries)), key=keys.__getitem__)]


def rank_columns(leaderboard: Leaderboard, names: list[str]) -> list[str]:
    """Returns the rank columns among the named ones and those that they are computed from."""
    return [column.name for column in leaderboard.needed_for(names) if column.computed and column.computed.uses_ranks]


def with_dropped_scores(
    leaderboard: Leaderboard, names: list[str], phase: str, entries: Iterable[Entry]
) -> list[Entry]:
    """Returns the entries whose status may have dropped a score that the named columns need."""
    if not (truncated := [entry for entry in entries if entry.truncated]):
        return []
    needed = [(column.phase or phase, column.key) for column in leaderboard.needed_for(names) if not column.computed]
    return [entry for entry in truncated if any(entry.may_have_dropped(*score) for score in needed)]
