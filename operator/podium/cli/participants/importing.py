"""Implements `podium participant import`, which adds the people of a class list and writes their tokens."""

from pathlib import Path
from typing import Annotated

import typer

from podium.cli import cluster
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.terminal import tell

PROBLEMS_SHOWN = 20


def import_class_list(
    ctx: typer.Context,
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="[COMPETITION] FILE.csv", help="The Competition, unless the namespace has only one, and the list."
        ),
    ],
    tokens: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Where to add the new tokens, or - for stdout. Default: COMPETITION-tokens.csv."
        ),
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="URL", help="The site's address, for that file. Default: its Ingress's.")
    ] = None,
    name_column: Annotated[
        list[str] | None, typer.Option(metavar="HEADING", help="The column of names. Repeat it to join several.")
    ] = None,
    contact_column: Annotated[str | None, typer.Option(metavar="HEADING", help="The column of contacts.")] = None,
    team_column: Annotated[str | None, typer.Option(metavar="HEADING", help="The column of teams.")] = None,
    no_teams: Annotated[bool, typer.Option("--no-teams", help="Take no column for teams.")] = False,
    move: Annotated[bool, typer.Option("--move", help="Move those whose team has changed, with their tokens.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Add the people and teams of a class list, and write each one's token to a file. It is safe to repeat."""
    from podium.cli.participants.class_list import read_class_list
    from podium.cli.participants.csv_file import FileProblems
    from podium.cli.participants.headings import ColumnOptions
    from podium.cli.participants.import_run import ImportRun

    if len(arguments) > 2:
        raise typer.BadParameter("Give one file, and before it at most the Competition.")
    if no_teams and team_column:
        raise typer.BadParameter("Give either --team-column or --no-teams.")
    if address and not address.startswith(("http://", "https://")):
        raise typer.BadParameter("--address must start with http:// or https://.")
    competition, path = arguments[0] if len(arguments) == 2 else None, Path(arguments[-1])
    try:
        listed = read_class_list(
            path.read_bytes(), ColumnOptions(name_column or (), contact_column, team_column, no_teams)
        )
    except OSError as error:
        tell(f"Error: Cannot read the class list {path}: {error.strerror}.")
        raise typer.Exit(1) from error
    except FileProblems as error:
        for problem in error.problems[:PROBLEMS_SHOWN]:
            tell(f"Error: {path}: {problem}")
        more = len(error.problems) - PROBLEMS_SHOWN
        tell(f"{f'It has {more} more faults. ' if more > 0 else ''}Nothing was imported.")
        raise typer.Exit(1) from error
    for note in listed.notes:
        tell(note)
    cluster.run(ctx, namespace, context, ImportRun(listed.people, competition, tokens, address, move, dry_run).run)
