"""The podium command."""

from typing import Annotated

import typer

from podium.cli.cluster import ContextOption, NamespaceOption
from podium.cli.download import download
from podium.cli.leaderboard import leaderboard
from podium.cli.logs import logs
from podium.cli.submit import submit

app = typer.Typer(
    name="podium",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (submit, logs, download, leaderboard):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"podium {version('podium-operator')}")
        raise typer.Exit


@app.callback()
def options(
    namespace: NamespaceOption = None,
    context: ContextOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Submit to competitions that run on Kubernetes, and read their results."""


def main() -> None:
    app()
