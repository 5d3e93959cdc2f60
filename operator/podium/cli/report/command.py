"""Implements `podium report`, which writes a Phase's results as one HTML page, with its tables and figures."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.report import folder
from podium.cli.terminal import show, tell

if TYPE_CHECKING:
    from podium.cli.report.ranking import Ranking
    from podium.kube.api import Api


def report(
    ctx: typer.Context,
    phase: Annotated[str, typer.Argument(help="The Phase's name.")],
    directory: Annotated[
        Path, typer.Option("--directory", "-d", help="Where to write: a new folder, or that of an earlier report.")
    ],
    from_export: Annotated[
        Path | None, typer.Option("--from-export", help="Read this folder of `podium export`, and use no cluster.")
    ] = None,
    top: Annotated[int, typer.Option("--top", min=2, help="How many entries to test against each other.")] = 10,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Write a Phase's results as a report, with tables and figures."""
    if from_export and (namespace or context):
        raise typer.BadParameter("--from-export uses no cluster. Leave out --namespace and --context.")

    async def work(api: "Api", ns: str) -> None:
        from podium.cli.report import from_cluster
        from podium.cli.report.ranking import Ranking

        ranking = Ranking(await from_cluster.read_records(api, ns, phase))
        with TemporaryDirectory() as scratch:
            await from_cluster.copy_cases(api, ns, ranking.records.competition.name, ranking.folders, Path(scratch))
            _write(ranking, Path(scratch), top, directory)

    try:
        folder.check(directory)
        if from_export:
            _report_on_export(from_export, phase, top, directory)
        else:
            cluster.run(ctx, namespace, context, work)
    except (CommandError, OSError) as error:
        tell(f"Error: {' '.join(str(error).split())}")
        raise typer.Exit(1) from error


def _report_on_export(export: Path, phase: str, top: int, directory: Path) -> None:
    from podium.cli.report import from_export
    from podium.cli.report.ranking import Ranking

    ranking = Ranking(from_export.read_records(export, phase))
    with TemporaryDirectory() as scratch:
        from_export.copy_cases(export, ranking.folders, Path(scratch))
        _write(ranking, Path(scratch), top, directory)


def _write(ranking: "Ranking", cases: Path, top: int, directory: Path) -> None:
    from podium.cli.report.findings import findings_of
    from podium.cli.report.parts import parts_of

    findings = findings_of(ranking.analysed(cases), cases, top)
    folder.write(directory, parts_of(findings))
    for warning in findings.warnings:
        tell(f"Warning: {warning}")
    for note in findings.notes:
        tell(f"Note: {note}")
    show(str(directory / folder.PAGE))
