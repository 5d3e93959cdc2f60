"""podium logs"""

from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption, SubmissionArgument
from podium.cli.status import FINAL_STATES, nothing_yet, started_runs, status_of
from podium.cli.terminal import show
from podium.contract.objects import Json
from podium.kube.resources import SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


def logs(
    ctx: typer.Context,
    submission: SubmissionArgument,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until the Submission ends.")] = False,
    phase: Annotated[str | None, typer.Option(help="Only the run of this Phase.")] = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Print what a Submission's programs wrote, while they run or afterwards."""

    async def work(api: "Api", ns: str) -> None:
        from podium.kube.transfer import open_volume

        found = await lookup.require(api, SUBMISSIONS, ns, submission)
        if follow and status_of(found).get("state") not in FINAL_STATES:
            await _follow(api, ns, found, phase)
            return
        runs = chosen_runs(found, phase)
        if not runs:
            raise nothing_yet(found)
        async with open_volume(api, ns, await lookup.competition_of(api, ns, found)) as volume:
            for each in runs:
                await volume.logs(each["results"], partial(show_line, each))

    cluster.run(ctx, namespace, context, work)


def chosen_runs(submission: Json, phase: str | None) -> list[Json]:
    status = status_of(submission)
    phases = dict.fromkeys([*(each["phase"] for each in status.get("runs", [])), submission["spec"]["phase"]])
    if phase and status.get("runs") and phase not in phases:
        raise CommandError(f"The Submission has no run of {phase}. Its Phases are: {', '.join(phases)}")
    return [each for each in started_runs(submission) if phase in (None, each["phase"])]


def show_line(run: Json, role: str, stream: str, line: str) -> None:
    attempt = f"#{run['attempt']}" if run.get("attempt", 1) > 1 else ""
    for part in line.lstrip("\r").split("\r"):  # a progress bar's updates
        show(f"[{run['phase']}{attempt} {role} {stream}] {part}")


async def _follow(api: "Api", ns: str, submission: Json, phase: str | None) -> None:
    import asyncio

    from podium.kube.transfer import open_volume

    name = submission["metadata"]["name"]
    ended: dict[str, asyncio.Event] = {}
    volume = None
    try:
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as readers:
            async for submission in lookup.until_final(api, ns, name):
                runs = {each["results"]: each for each in chosen_runs(submission, phase)}
                for folder, each in runs.items():
                    if not volume:  # only now, since a Submission can queue for hours
                        competition = await lookup.competition_of(api, ns, submission)
                        volume = await stack.enter_async_context(open_volume(api, ns, competition))
                    if folder not in ended:
                        ended[folder] = asyncio.Event()
                        readers.create_task(volume.logs(folder, partial(show_line, each), ended[folder]))
                for folder in ended.keys() - runs.keys():  # a lost pod leaves no report to end on
                    ended[folder].set()
            for event in ended.values():
                event.set()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    if not ended:
        raise nothing_yet(submission)
