"""Words what a board's reader should know of its mean ranks over cases and its intervals."""

from podium.api.analysis import worded
from podium.rules.board import Board


def progress_warning(board: Board, for_organiser: bool) -> str | None:
    """Says what the board lacks until the analysis of its cases has ended."""
    if not (analysis := board.analysis) or analysis.progress == "Current":
        return None
    if analysis.progress == "Outdated":
        text = "This is the last complete ranking. It leaves out the latest changes, whose cases are being analysed."
    elif board.withheld:
        text = "Nobody is ranked until the cases have been analysed."
    else:
        ranks = ["mean ranks"] if any(column.over_cases for column in board.columns) else []
        text = f"The {' and '.join([*ranks, *(['intervals'] if analysis.level else [])])} are being computed."
    if not analysis.failure:
        return text
    return (
        f"{text} The last attempt failed{f'. {analysis.failure}' if for_organiser else ', so this may take a while.'}"
    )


def notes(board: Board, for_organiser: bool) -> list[str]:
    """Returns that warning, and what the analysis could not do."""
    own = board.analysis.notes if board.analysis else ()
    found = worded(own) if for_organiser else [note.text for note in own]
    return list(dict.fromkeys(filter(None, [progress_warning(board, for_organiser), *found])))
