"""Places baselines among a board's ranked rows, without changing any of those."""

from bisect import bisect_right
from collections.abc import Sequence

from podium.api.leaderboard import Leaderboard, Row
from podium.rules.entries import Entry
from podium.rules.score_table import best_first, cells, rank_columns, row_keys, table_of, with_dropped_scores


def with_baselines(
    leaderboard: Leaderboard, phase: str, rows: list[Row], ranked: Sequence[Entry], baselines: Sequence[Entry]
) -> list[Row]:
    """Adds a row for each baseline. `rows` may be only the top of `ranked`, and then those below it are left out.

    So is a baseline whose status dropped a score that would place it.
    """
    unplaced = with_dropped_scores(leaderboard, leaderboard.sort_names, phase, baselines)
    placed = [entry for entry in baselines if entry not in unplaced]
    if not (placed := best_first(leaderboard, leaderboard.sort_names, phase, placed)):
        return rows
    names = [column.name for column in leaderboard.columns if not rank_columns(leaderboard, [column.name])]
    table = table_of(leaderboard, names, phase, placed)
    positioned = [((place, 1), row) for place, row in enumerate(rows)]
    for index, (entry, place) in enumerate(zip(placed, _places(leaderboard, phase, ranked, placed), strict=True)):
        while 0 < place < len(rows) and rows[place].rank == rows[place - 1].rank:  # never inside a tie
            place += 1
        if place < len(rows) or len(rows) == len(ranked):
            scores = cells(table, names, index)
            row = Row(participant=entry.participant, submission=entry.name, scores=scores, baseline=True)
            positioned.append(((place, 0), row))
    return [row for _, row in sorted(positioned, key=lambda pair: pair[0])]


def _places(leaderboard: Leaderboard, phase: str, ranked: Sequence[Entry], baselines: Sequence[Entry]) -> list[int]:
    """Returns, for each baseline, how many entries would be at least as good if it alone joined them."""
    names = leaderboard.sort_names

    def places_of(joining: Sequence[Entry]) -> list[int]:
        keys = row_keys(table_of(leaderboard, names, phase, [*ranked, *joining]), names)
        others = sorted(keys[: len(ranked)])
        return [bisect_right(others, key) for key in keys[len(ranked) :]]

    if rank_columns(leaderboard, names):
        return [place for baseline in baselines for place in places_of([baseline])]
    return places_of(baselines)
