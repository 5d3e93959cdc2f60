"""Implements `podium download`, which copies the files of a Submission's runs from the volume."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.options import ContextOption, NamespaceOption, SubmissionArgument
from podium.cli.status import not_started_error, started_runs, summary
from podium.cli.terminal import progress_bar, show, tell
from podium.kube.resources import SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def download(
    ctx: typer.Context,
    submission: SubmissionArgument,
    directory: Annotated[
        Path | None, typer.Option("--directory", "-d", help="Where to put them. Default: the Submission's name.")
    ] = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Download each run's outputs, logs and detailed results, as they are now."""

    async def work(api: "Api", ns: str) -> None:
        from podium.kube.transfer import open_volume

        raw = await lookup.require(api, SUBMISSIONS, ns, submission)
        runs = started_runs(raw)
        if not runs:
            raise not_started_error(raw)
        async with open_volume(api, ns, await lookup.competition_of(api, ns, raw)) as volume:
            for run in runs:
                destination = (directory or Path(submission)) / Path(run["phase"]).name
                with progress_bar(f"Downloading {run['phase']}") as advance:
                    files = await volume.download(run["results"], destination, advance)
                if files:
                    show(str(destination))
                else:
                    tell(f"The run of {run['phase']} has left no files. It is {summary(run)}")

    cluster.run(ctx, namespace, context, work)
