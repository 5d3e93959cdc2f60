"""podium download"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.options import ContextOption, NamespaceOption, SubmissionArgument
from podium.cli.status import nothing_yet, started_runs, summary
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

        found = await lookup.require(api, SUBMISSIONS, ns, submission)
        runs = started_runs(found)
        if not runs:
            raise nothing_yet(found)
        async with open_volume(api, ns, await lookup.competition_of(api, ns, found)) as volume:
            for each in runs:
                dest = (directory or Path(submission)) / Path(each["phase"]).name
                with progress_bar(f"Downloading {each['phase']}") as advance:
                    files = await volume.download(each["results"], dest, advance)
                if files:
                    show(str(dest))
                else:
                    tell(f"The run of {each['phase']} has left no files. It is {summary(each)}")

    cluster.run(ctx, namespace, context, work)
