"""Lays out the board as cells of text, for the page and for LaTeX."""

from dataclasses import dataclass

from podium.api.leaderboard import Row
from podium.cli.report.ranking import Results
from podium.cli.report.wording import heading, interval, number, percent
from podium.rules.private_scores import private_columns


@dataclass(frozen=True)
class BoardTable:
    """Holds the cells that follow each row's rank and name."""

    headings: list[str]
    rows: list[tuple[Row, list[str]]]
    left_out: int  # how many of the board's columns did not fit


def board_table(results: Results, most_columns: int) -> BoardTable:
    """Keeps the columns that order the board or have intervals, and as many others as fit, private ones first."""
    rows, columns, level = results.board.rows, results.board.columns, percent(results.level)
    first = [results.order_column.name, results.interval_column.name, *results.leaderboard.then_by]
    private = private_columns(results.leaderboard)
    kept = list(dict.fromkeys([*first, *private, *(column.name for column in columns)]))[:most_columns]
    cells: list[tuple[str, list[str]]] = []
    for column in (column for column in columns if column.name in kept):
        cells.append((heading(column), [number(row.scores.get(column.name), column.precision) for row in rows]))
        if column.name == results.interval_column.name and any(row.low is not None for row in rows):
            cells.append((f"{level} interval", [interval(row.low, row.high, column.precision) for row in rows]))
    if any(row.rank_low for row in rows):
        cells.append((f"Ranks, {level}", [interval(row.rank_low, row.rank_high) for row in rows]))
    if any(row.public_rank for row in rows):
        cells.append(("Public rank", [number(row.public_rank) for row in rows]))
    by_row = [(row, [texts[place] for _, texts in cells]) for place, row in enumerate(rows)]
    return BoardTable([name for name, _ in cells], by_row, len(columns) - len(kept))
