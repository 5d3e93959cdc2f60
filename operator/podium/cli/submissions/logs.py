"""Implements `podium logs`, which prints what a Submission's programs wrote."""

from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import ContextOption, NamespaceOption, SubmissionArgument
from podium.cli.status import FINAL_STATES, not_started_error, started_runs, status_of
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

        raw = await lookup.require(api, SUBMISSIONS, ns, submission)
        if follow and status_of(raw).get("state") not in FINAL_STATES:
            await _follow(api, ns, raw, phase)
            return
        runs = selected_runs(raw, phase)
        if not runs:
            raise not_started_error(raw)
        async with open_volume(api, ns, await lookup.competition_of(api, ns, raw)) as volume:
            for run in runs:
                await volume.logs(run["results"], partial(show_line, run))

    cluster.run(ctx, namespace, context, work)


def selected_runs(submission: Json, phase: str | None) -> list[Json]:
    """Returns the runs that have started, or only that of `phase`."""
    status = status_of(submission)
    phases = dict.fromkeys([*(run["phase"] for run in status.get("runs", [])), submission["spec"]["phase"]])
    if phase and status.get("runs") and phase not in phases:
        raise CommandError(f"The Submission has no run of {phase}. Its Phases are: {', '.join(phases)}")
    return [run for run in started_runs(submission) if phase in (None, run["phase"])]


def show_line(run: Json, role: str, stream: str, line: str) -> None:
    attempt = f"#{run['attempt']}" if run.get("attempt", 1) > 1 else ""
    for part in line.lstrip("\r").split("\r"):  # each update of a progress bar gets its own line
        show(f"[{run['phase']}{attempt} {role} {stream}] {part}")


async def _follow(api: "Api", ns: str, submission: Json, phase: str | None) -> None:
    """Prints each run's logs as they grow, until the Submission ends."""
    import asyncio

    from podium.kube.transfer import open_volume

    name = submission["metadata"]["name"]
    ended: dict[str, asyncio.Event] = {}
    volume = None
    try:
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as readers:
            async for submission in lookup.until_final(api, ns, name):
                runs = {run["results"]: run for run in selected_runs(submission, phase)}
                for folder, run in runs.items():
                    if not volume:  # open it late, because a Submission can queue for hours
                        competition = await lookup.competition_of(api, ns, submission)
                        volume = await stack.enter_async_context(open_volume(api, ns, competition))
                    if folder not in ended:
                        ended[folder] = asyncio.Event()
                        readers.create_task(volume.logs(folder, partial(show_line, run), ended[folder]))
                for folder in ended.keys() - runs.keys():  # stop a lost pod's reader, which gets no report
                    ended[folder].set()
            for event in ended.values():
                event.set()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    if not ended:
        raise not_started_error(submission)
