"""Registers every command with Typer, in the order that --help lists them."""

from typing import Annotated

import typer

from podium.cli.backups.export import export
from podium.cli.backups.gc import gc
from podium.cli.backups.restore import restore
from podium.cli.boards.choose import choose
from podium.cli.boards.exclude import exclude
from podium.cli.boards.leaderboard import leaderboard
from podium.cli.boards.migrate import migrate
from podium.cli.competitions.apply import apply
from podium.cli.competitions.importing import import_bundle
from podium.cli.competitions.run import run
from podium.cli.competitions.schema import schema
from podium.cli.competitions.upload import upload
from podium.cli.competitions.validate import validate
from podium.cli.doctor.command import doctor
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.participants import participant
from podium.cli.participants.site import site
from podium.cli.report.command import report
from podium.cli.starter.init import init
from podium.cli.submissions.cancel import cancel
from podium.cli.submissions.download import download
from podium.cli.submissions.logs import logs
from podium.cli.submissions.queue import queue
from podium.cli.submissions.rescore import rescore
from podium.cli.submissions.submit import submit

app = typer.Typer(
    name="podium",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(init)
app.command("import")(import_bundle)
for command in (
    *(validate, run, apply, upload, schema, submit, logs, download, leaderboard, report),
    *(queue, cancel, rescore, exclude, choose, migrate, export, restore, gc, site, doctor),
):
    app.command()(command)
app.add_typer(participant.app, name="participant")


def _print_version(requested: bool) -> None:
    if requested:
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
    """Set up competitions on Kubernetes, submit to them, and read their results."""


def main() -> None:
    app()
