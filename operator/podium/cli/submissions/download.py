"""Implements `podium download`, which copies the files of a Submission's runs, or what was submitted."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.options import ContextOption, NamespaceOption
from podium.cli.status import not_started_error, started_runs, summary
from podium.cli.terminal import progress_bar, show, tell
from podium.kube.resources import SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def download(
    ctx: typer.Context,
    submission: Annotated[str | None, typer.Argument(help="The Submission's name. Not with --phase.")] = None,
    directory: Annotated[
        Path | None,
        typer.Option(
            "--directory",
            "-d",
            help="Where to put them. Default: the Submission's name; with --source, its or the Phase's and -source.",
        ),
    ] = None,
    source: Annotated[bool, typer.Option("--source", help="Download what was submitted instead.")] = False,
    phase: Annotated[
        str | None, typer.Option(help="With --source: each ranked entry of this Phase, in a folder of its own.")
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="With --phase: only ranks 1 to N.")] = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Download each run's outputs, logs and detailed results as they are now, or what was submitted."""
    if top and not phase:
        raise typer.BadParameter("--top goes with --source --phase PHASE.")
    if (submission is None) == (phase is None):
        raise typer.BadParameter("Give either a Submission's name or --source --phase PHASE.")
    if phase is not None and not source:
        raise typer.BadParameter("--phase goes with --source.")

    async def work(api: "Api", ns: str) -> None:
        from podium.cli.submissions.sources import download_board, download_one

        if submission is None:
            await download_board(api, ns, phase or "", top, directory or Path(f"{phase}-source"))
        elif source:
            await download_one(api, ns, submission, directory or Path(f"{submission}-source"))
        else:
            await _download_runs(api, ns, submission, directory or Path(submission))

    cluster.run(ctx, namespace, context, work)


async def _download_runs(api: "Api", ns: str, submission: str, directory: Path) -> None:
    from podium.kube.transfer import open_volume

    raw = await lookup.require(api, SUBMISSIONS, ns, submission)
    runs = started_runs(raw)
    if not runs:
        raise not_started_error(raw)
    async with open_volume(api, ns, await lookup.competition_of(api, ns, raw)) as volume:
        for phase, grouped in groupby(runs, lambda run: run["phase"]):
            destination, pods = directory / Path(phase).name, list(grouped)
            with progress_bar(f"Downloading {phase}") as advance:
                files = [await volume.download(pod["results"], destination, advance) for pod in pods]
            if any(files):
                show(str(destination))
            else:
                tell(f"The run of {phase} has left no files. It is {summary(pods[-1])}")
