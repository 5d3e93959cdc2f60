"""Registers the commands with Typer. The process imports only the one that it runs."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Annotated

import typer

from podium.cli import startup
from podium.cli.options import ContextOption, NamespaceOption

# In the order that --help lists them.
COMMANDS = {
    "init": "starter.init:init",
    "import": "competitions.importing:import_bundle",
    "validate": "competitions.validate:validate",
    "run": "competitions.run:run",
    "apply": "competitions.apply:apply",
    "upload": "competitions.upload:upload",
    "schema": "competitions.schema:schema",
    "submit": "submissions.submit:submit",
    "logs": "submissions.logs:logs",
    "download": "submissions.download:download",
    "leaderboard": "boards.leaderboard:leaderboard",
    "report": "report.command:report",
    "queue": "submissions.queue:queue",
    "cancel": "submissions.cancel:cancel",
    "rescore": "submissions.rescore:rescore",
    "exclude": "boards.exclude:exclude",
    "choose": "boards.choose:choose",
    "migrate": "boards.migrate:migrate",
    "export": "backups.export:export",
    "restore": "backups.restore:restore",
    "gc": "backups.gc:gc",
    "site": "participants.site:site",
    "doctor": "doctor.command:doctor",
    "participant": "participants.participant:app",
}


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"podium {version('podium-operator')}")
        raise typer.Exit


def options(
    namespace: NamespaceOption = None,
    context: ContextOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Set up competitions on Kubernetes, submit to them, and read their results."""


def app_with(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        name="podium",
        callback=options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        command = resolve_name(f"podium.cli.{COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def command_in(arguments: Sequence[str]) -> str | None:
    """Returns the command that the arguments run. It is None for anything unusual, such as --help or a typo."""
    words = iter(arguments)
    for word in words:
        if word in ("-n", "--namespace", "--context"):
            next(words, None)
        elif not word.startswith(("-n", "--namespace=", "--context=")):
            return word if word in COMMANDS else None
    return None


@cache
def __getattr__(name: str) -> typer.Typer:
    """Builds `app`, which has every command, when it is first imported."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return app_with(COMMANDS)


def main() -> None:
    command = command_in(sys.argv[1:])
    startup.prepare_process(command)
    app_with([command] if command else COMMANDS)()
