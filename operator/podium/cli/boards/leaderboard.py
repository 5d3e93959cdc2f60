"""Implements `podium leaderboard`, which prints a Phase's whole leaderboard."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster
from podium.cli.options import ContextOption, NamespaceOption, SiteUrlOption
from podium.cli.terminal import aligned, show, show_json, tell

if TYPE_CHECKING:
    from podium.kube.api import Api
    from podium.rules.board import Board


class Format(StrEnum):
    """Lists the formats in which a leaderboard can be printed."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def leaderboard(
    ctx: typer.Context,
    phase: Annotated[str, typer.Argument(help="The Phase's name.")],
    output: Annotated[Format, typer.Option("--output", "-o", case_sensitive=False, help="The format.")] = Format.TABLE,
    hidden: Annotated[bool, typer.Option("--hidden", help="Show hidden columns in the table too.")] = False,
    site: SiteUrlOption = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Print a Phase's whole leaderboard."""

    async def work(api: "Api", ns: str) -> None:
        from podium.cli.boards.reading import read_board

        board = (await read_board(api, ns, phase)).board
        _print(board, board.warning, phase, output, hidden)

    if site:
        from podium.cli.participants.site_client import with_site

        _print(*with_site(site, lambda client: client.board(phase)), phase, output, hidden)
    else:
        cluster.run(ctx, namespace, context, work)


def _print(board: "Board", warning: str | None, phase: str, output: Format, hidden: bool) -> None:
    from podium.rules.board_csv import to_csv

    if warning:
        tell(f"Warning: {warning}")
    elif not board.columns:
        tell(f"{phase} has no leaderboard. Set spec.leaderboard in the Phase or in its Competition.")
    elif not board.rows:
        tell(f"Nothing is ranked in {phase} yet.")
    if board.over_quota:
        tell(
            f"Not ranked, since a rescore scored them and their quota has no place left: {', '.join(board.over_quota)}"
        )
    if output == Format.JSON:
        show_json([row.model_dump(by_alias=True) for row in board.rows])
    elif output == Format.TABLE:
        for line in table(board, hidden):
            show(line)
    elif sys.stdout.isatty():
        for line in to_csv(board).splitlines():
            show(line)
    else:
        sys.stdout.buffer.write(to_csv(board).encode())
    if board.withheld:
        raise typer.Exit(1)


def table(board: "Board", hidden: bool = False) -> list[str]:
    """Returns the board's lines of text. With `hidden`, they include the hidden columns."""
    columns = [column for column in board.columns if hidden or not column.hidden]
    labels = [" ".join(filter(None, [column.group, column.label or column.name])) for column in columns]
    rows = [["#", "Participant", *labels, "Submission"]]
    for row in board.rows:
        scores = [_number(row.scores.get(column.name), column.precision) for column in columns]
        rows.append([str(row.rank), row.participant, *scores, row.submission])
    return aligned(rows, left={1, len(columns) + 2})


def _number(score: float | None, precision: int | None) -> str:
    if score is None:
        return "-"
    return f"{score:g}" if precision is None else f"{score:z.{precision}f}"
