"""Output. Data goes to stdout and everything else to stderr, and users' text cannot steer the terminal."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One line, with control characters spelled out."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def show(line: str) -> None:
    print(plain(line), flush=True)


def show_json(data: object) -> None:
    print(json.dumps(data, indent=2), flush=True)


def tell(line: str) -> None:
    print(plain(line), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the bytes done so far. Off a terminal, it prints only the label."""
    if not sys.stderr.isatty():
        tell(label)
        yield lambda done: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task(plain(label), total=total)
        yield lambda done: progress.update(task, completed=done)
