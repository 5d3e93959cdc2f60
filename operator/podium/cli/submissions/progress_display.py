"""Shows a Submission's progress on stderr: as one live table on a terminal, and elsewhere as a line for each change."""

import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from podium.cli.status import FINAL_STATES
from podium.cli.submissions.progress import changes, headline, listed_runs
from podium.cli.terminal import plain, tell
from podium.contract.objects import Json

if TYPE_CHECKING:
    from rich.console import RenderableType


async def follow(name: str, phase: str, versions: AsyncIterator[Json], status_in: Callable[[Json], Json]) -> Json:
    """Shows each version of a Submission, and then what its last message quotes. Returns the last version."""
    last: Json = {}
    with _display(name, phase) as update:
        async for last in versions:
            update(status_in(last))
    for quoted in (status_in(last).get("message") or "").splitlines()[1:]:
        tell(f"  {quoted}")
    return last


def table(name: str, phase: str, status: Json) -> "RenderableType":
    """Returns the Submission's line above a row for each run. The line wraps, and a row is cut to the terminal."""
    from rich.console import Group
    from rich.text import Text

    line, runs = f"{name}: {headline(phase, status)}", listed_runs(phase, status)
    if runs and status.get("progress") and status["state"] not in FINAL_STATES:
        line += f" ({status['progress']} runs ended)"
    width = max(map(len, runs), default=0)
    rows = [Text(plain(f"  {run:{width}}  {text}"), no_wrap=True, overflow="ellipsis") for run, text in runs.items()]
    return Group(Text(plain(line)), *rows)


@contextmanager
def _display(name: str, phase: str) -> Iterator[Callable[[Json], None]]:
    """Yields a function to call with each status."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live

        if (console := Console(stderr=True)).is_interactive:  # not with TERM=dumb
            with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
                yield lambda status: live.update(table(name, phase, status), refresh=True)
            return

    before: Json | None = None

    def print_changes(status: Json) -> None:
        nonlocal before
        for line in changes(name, phase, before, status):
            tell(line)
        before = status

    yield print_changes
