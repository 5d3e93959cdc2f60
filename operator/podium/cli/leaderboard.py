"""podium leaderboard"""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster
from podium.cli.cluster import CommandError, ContextOption, NamespaceOption
from podium.cli.terminal import plain, show, show_json, tell
from podium.kube.resources import COMPETITIONS, PHASES, SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api
    from podium.rules.board import Board


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def leaderboard(
    ctx: typer.Context,
    phase: Annotated[str, typer.Argument(help="The Phase's name.")],
    output: Annotated[Format, typer.Option("--output", "-o", case_sensitive=False, help="The format.")] = Format.TABLE,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Print a Phase's whole leaderboard."""

    async def work(api: "Api", ns: str) -> None:
        from podium.rules.board_csv import to_csv

        board = await _board(api, ns, phase)
        if not board.columns:
            tell(f"{phase} has no leaderboard. Set spec.leaderboard in the Phase or in its Competition.")
        elif not board.rows:
            tell(f"Nothing is ranked in {phase} yet.")
        if output == Format.JSON:
            show_json([row.model_dump(by_alias=True) for row in board.rows])
        elif output == Format.TABLE:
            for line in table(board):
                show(line)
        elif sys.stdout.isatty():
            for line in to_csv(board).splitlines():
                show(line)
        else:
            sys.stdout.buffer.write(to_csv(board).encode())

    cluster.run(ctx, namespace, context, work)


def table(board: "Board") -> list[str]:
    """Aligned as kubectl's tables are, and never cut to the terminal's width."""
    from rich.cells import cell_len

    columns = [column for column in board.columns if not column.hidden]
    labels = [" ".join(filter(None, [column.group, column.label or column.name])) for column in columns]
    rows = [["#", "Participant", *labels, "Submission"]]
    for row in board.rows:
        scores = [_number(row.scores.get(column.name), column.precision) for column in columns]
        rows.append([str(row.rank), row.participant, *scores, row.submission])
    rows = [[plain(cell).replace("\t", " ") for cell in row] for row in rows]
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - cell_len(cell))
        return cell + gap if index in (1, len(widths) - 1) else gap + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def _number(score: float | None, precision: int | None) -> str:
    if score is None:
        return "-"
    return f"{score:g}" if precision is None else f"{score:z.{precision}f}"


async def _board(api: "Api", ns: str, name: str) -> "Board":
    from pydantic import ValidationError

    from podium.api.competition import Competition
    from podium.api.phase import Phase
    from podium.api.submission import Submission
    from podium.rules.board import board_of, parents_of
    from podium.rules.entries import Entry

    found = await cluster.require(api, PHASES, ns, name)
    owner = found["spec"]["competition"]
    try:
        phase = Phase.model_validate(found)
        competition = Competition.model_validate(await cluster.require(api, COMPETITIONS, ns, owner))
        phases = [
            Phase.model_validate(each) async for each in api.list(PHASES, ns) if each["spec"]["competition"] == owner
        ]
        feeding = {name, *(parent.name for parent in parents_of(phase, phases))}
        entries = [
            Entry.of(Submission.model_validate(each))
            async for each in api.list(SUBMISSIONS, ns)
            if each["spec"]["phase"] in feeding
        ]
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        advice = "Correct it, or install the podium that matches the operator."
        raise CommandError(f"Cannot read a {error.title}'s {where}: {first['msg']}. {advice}") from error
    return board_of(phase, competition, phases, entries)
