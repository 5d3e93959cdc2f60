"""Writes a leaderboard as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime

from podium.api.common import stamp
from podium.api.leaderboard import Row
from podium.rules.answers import as_text
from podium.rules.board import Board

Cell = str | float | None

_FIRST = ("rank", "participant", "submission")


def _escaped(cell: str) -> str:
    """Puts a quote before a cell that starts like a formula, which a spreadsheet would run."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def safe_csv(rows: Iterable[Iterable[Cell]]) -> str:
    text = io.StringIO()
    # Every text cell is quoted, so that a semicolon in a name starts no new cell where that is the separator.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()


def distinct_headings(wanted: Iterable[str], taken: Iterable[str], mark: str) -> list[str]:
    """Returns the headings, with `mark` added to any that another column has. Spreadsheets ignore letter case."""
    used, headings = {heading.casefold() for heading in taken}, []
    for heading in wanted:
        while heading.casefold() in used:
            heading = f"{heading} ({mark})"
        used.add(heading.casefold())
        headings.append(heading)
    return headings


def places_gained(row: Row) -> int | None:
    """Returns how far the entry rose from its public rank. A fall is negative."""
    return None if row.rank is None or row.public_rank is None else row.public_rank - row.rank


def to_csv(board: Board, submitted: Sequence[datetime] | None = None) -> str:
    """Returns the board, with each row's time if `submitted` has those.

    Columns for moves, baselines, times, intervals and answers come last, and only if it has any, so that no other
    one shifts.
    """
    names = [column.name for column in board.columns]
    extra: dict[str, list[Cell]] = {}
    if any(row.public_rank is not None for row in board.rows):
        extra["public_rank"] = [row.public_rank for row in board.rows]
        extra["move"] = [places_gained(row) for row in board.rows]
    if any(row.baseline for row in board.rows):
        extra["baseline"] = ["true" if row.baseline else "false" for row in board.rows]
    if submitted is not None:
        extra["submitted_at"] = [stamp(time) for time in submitted]
    if board.analysis and board.analysis.level:
        extra |= {name: [getattr(row, name) for row in board.rows] for name in ("rank_low", "rank_high", "low", "high")}
    headings = [
        distinct_headings([name], [*_FIRST, *names], "score")[0] if name.casefold() in _FIRST else name
        for name in names
    ]
    rows: list[list[Cell]] = [[*_FIRST, *headings, *distinct_headings(extra, headings, "board")]]
    asked = [column.name for column in board.answer_columns]
    rows[0] += distinct_headings(asked, map(str, rows[0]), "answer")
    for index, row in enumerate(board.rows):
        scores = (row.scores.get(name) for name in names)
        rows.append([row.rank, row.participant, row.submission, *scores, *(cells[index] for cells in extra.values())])
        rows[-1] += [as_text(board.answers_at(index).get(name)) for name in asked]
    return safe_csv(rows)
