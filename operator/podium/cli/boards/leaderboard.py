"""Implements `podium leaderboard`, which prints a Phase's whole leaderboard."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster
from podium.cli.options import ContextOption, NamespaceOption, SiteUrlOption
from podium.cli.terminal import aligned, show, show_csv, show_json, tell
from podium.contract.objects import Json

if TYPE_CHECKING:
    from podium.api.form import Answer
    from podium.api.leaderboard import Column, Row
    from podium.cli.boards.reading import ClusterBoard
    from podium.kube.api import Api
    from podium.rules.board import AnswerColumn, Board

_ANSWER_WIDTH = 60


class Format(StrEnum):
    """Lists the formats in which a leaderboard can be printed."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def leaderboard(
    ctx: typer.Context,
    phase: Annotated[str, typer.Argument(help="The Phase's name.")],
    output: Annotated[Format, typer.Option("--output", "-o", case_sensitive=False, help="The format.")] = Format.TABLE,
    hidden: Annotated[
        bool, typer.Option("--hidden", help="Show hidden columns and all answers in the table too.")
    ] = False,
    roster: Annotated[
        bool, typer.Option("--roster", help="List each person of the class list, also those who sent nothing.")
    ] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for intervals that are still being computed.")] = False,
    site: SiteUrlOption = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Print a Phase's whole leaderboard."""
    if site and roster:
        raise typer.BadParameter(
            "The site never shows the class list. Use --roster with a kubeconfig, not with --site."
        )

    async def work(api: "Api", ns: str) -> None:
        from podium.cli.boards.reading import read_board
        from podium.cli.boards.waiting import once_analysed

        found = await once_analysed(lambda: read_board(api, ns, phase), lambda found: found.board, wait)
        if roster:
            await _print_roster(api, ns, found, output, hidden)
        else:
            _print(found.board, found.board.warning, phase, output, hidden)

    if site:
        from podium.cli.boards.waiting import once_analysed
        from podium.cli.participants.site_client import with_site

        read = with_site(site, lambda client: once_analysed(lambda: client.board(phase), lambda pair: pair[0], wait))
        _print(*read, phase, output, hidden)
    else:
        cluster.run(ctx, namespace, context, work)


def _print(board: "Board", warning: str | None, phase: str, output: Format, hidden: bool) -> None:
    from podium.rules.board_answers import rows_json
    from podium.rules.board_csv import to_csv

    tell_about(board, warning, phase)
    if output == Format.JSON:
        show_json(rows_json(board, _row_json))
    elif output == Format.TABLE:
        for line in table(board, hidden):
            show(line)
    else:
        show_csv(to_csv(board))
    if not board.is_current:
        raise typer.Exit(1)


async def _print_roster(api: "Api", ns: str, found: "ClusterBoard", output: Format, hidden: bool) -> None:
    from podium.api.participant import Participant
    from podium.cli.boards.roster import roster_of
    from podium.cli.participants.finding import participants_of
    from podium.cli.reading import parsed
    from podium.rules.board_csv import safe_csv

    board = found.board
    tell_about(board, board.warning, found.phase.name)
    if not board.is_current:  # a roster would show everyone as unranked
        raise typer.Exit(1)
    participants = [parsed(Participant, raw) for raw in await participants_of(api, ns, found.competition.name)]
    roster = roster_of(board, found.entries, participants, found.competition)
    for note in roster.notes:
        tell(note)
    if output == Format.JSON:
        show_json(roster.json())
    elif output == Format.CSV:
        show_csv(safe_csv(roster.cells(board.columns, asked=board.answer_columns)))
    else:
        columns = [column for column in board.columns if hidden or not column.hidden]
        headings, *rows = roster.cells(columns, _number, _asked(board, hidden), _short)
        numeric = {index for row in rows for index, cell in enumerate(row) if isinstance(cell, int)}
        lines = [["-" if cell in (None, "") else str(cell) for cell in row] for row in (headings, *rows)]
        for line in aligned(lines, left=set(range(len(headings))) - numeric):
            show(line)


def tell_about(board: "Board", warning: str | None, phase: str) -> None:
    """Says on stderr what the board lacks, and whom it leaves out."""
    from podium.rules.case_notes import notes

    for note in notes(board, for_organiser=True):
        tell(f"Note: {note}")
    if warning:
        tell(f"Warning: {warning}")
    elif not board.columns:
        tell(f"{phase} has no leaderboard. Set spec.leaderboard in the Phase or in its Competition.")
    elif all(row.baseline for row in board.rows) and not board.withheld:
        tell(f"Nothing is ranked in {phase} yet.")
    if board.over_quota:
        tell(
            f"Not ranked, since a rescore scored them and their quota has no place left: {', '.join(board.over_quota)}"
        )
    if board.disqualified:
        tell(f"Not ranked, since they are disqualified: {', '.join(board.disqualified)}")


def _row_json(row: "Row") -> Json:
    """Has `baseline`, `publicRank` and intervals only where they are set."""
    return {key: value for key, value in row.model_dump(by_alias=True).items() if value is not None or key == "rank"}


def table(board: "Board", hidden: bool = False) -> list[str]:
    """Returns the board's lines of text. With `hidden`, they include the hidden columns and all answers."""
    columns = [column for column in board.columns if hidden or not column.hidden]
    labels = [" ".join(filter(None, [column.group, column.label or column.name])) for column in columns]
    has_moves = any(row.public_rank is not None for row in board.rows)
    intervals = _intervals(board, columns)
    labels += intervals
    rows = [["#", "Participant", *labels, "Submission", *(["Public #", "Move"] if has_moves else [])]]
    asked, first_answer = _asked(board, hidden), len(rows[0])
    rows[0] += [column.label for column in asked]
    for place, row in enumerate(board.rows):
        scores = [_number(row.scores.get(column.name), column.precision) for column in columns]
        scores += [cells[place] for cells in intervals.values()]
        rank = "baseline" if row.baseline else str(row.rank)
        rows.append([rank, row.participant, *scores, row.submission, *(_move(row) if has_moves else [])])
        rows[-1] += [_short(board.answers_at(place).get(column.name)) for column in asked]
    return aligned(rows, left={1, len(labels) + 2, *range(first_answer, len(rows[0]))})


def _intervals(board: "Board", shown: list["Column"]) -> dict[str, list[str]]:
    """Returns the columns of intervals that have any, by heading."""
    if not board.analysis or not board.analysis.level:
        return {}

    def ranges(pairs: list[tuple[float | None, float | None]], precision: int) -> list[str]:
        ends = ([_number(end, precision) for end in pair] for pair in pairs)
        return [" to ".join(dict.fromkeys(each)) for each in ends]

    level, found = f"{100 * board.analysis.level:g}%", {}
    for column in (column for column in shown if column.name == board.analysis.column):
        pairs = [(row.low, row.high) for row in board.rows]
        found[f"{column.label or column.name}, {level}"] = ranges(pairs, column.precision)
    found[f"Ranks, {level}"] = ranges([(row.rank_low, row.rank_high) for row in board.rows], 0)
    return {heading: cells for heading, cells in found.items() if set(cells) - {"-"}}


def _asked(board: "Board", hidden: bool) -> list["AnswerColumn"]:
    return [column for column in board.answer_columns if hidden or column.on_board]


def _short(answer: "Answer | None") -> str:
    """Returns an answer on one line. A long one is cut, unless it is a link."""
    from podium.rules.answers import as_text, is_link

    text = " ".join(as_text(answer).split()) or "-"
    return text if len(text) <= _ANSWER_WIDTH or is_link(text) else f"{text[: _ANSWER_WIDTH - 3]}..."


def _move(row: "Row") -> list[str]:
    from podium.rules.board_csv import places_gained

    gained = places_gained(row)
    return ["-", "-"] if gained is None else [str(row.public_rank), f"{gained:+}" if gained else "0"]


def _number(score: float | None, precision: int | None) -> str:
    if score is None:
        return "-"
    return f"{score:g}" if precision is None else f"{score:z.{precision}f}"
