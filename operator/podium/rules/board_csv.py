"""Writes a leaderboard as CSV that is safe to open in a spreadsheet."""

import csv
import io

from podium.rules.board import Board


def _escaped(cell: str) -> str:
    """Puts a quote before a cell that starts like a formula, which a spreadsheet would run."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def to_csv(board: Board) -> str:
    names = [column.name for column in board.columns]
    text = io.StringIO()
    # Every text cell is quoted, so that a semicolon in a name starts no new cell where that is the separator.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["rank", "participant", "submission", *map(_escaped, names)])
    for row in board.rows:
        writer.writerow(
            [row.rank, _escaped(row.participant), row.submission, *(row.scores.get(name) for name in names)]
        )
    return text.getvalue()
