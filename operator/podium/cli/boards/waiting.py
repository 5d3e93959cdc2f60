"""Waits until the analysis of a board's cases has ended."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from podium.cli.terminal import tell
from podium.rules.board import Board

T = TypeVar("T")

PATIENCE_SECONDS = 120
_POLL_SECONDS = 1


async def once_analysed(read: Callable[[], Awaitable[T]], board_in: Callable[[T], Board], for_intervals: bool) -> T:
    """Reads until the board has its order or, with `for_intervals`, all its numbers. A failed attempt ends that."""
    deadline, has_told = time.monotonic() + PATIENCE_SECONDS, False
    while True:
        began, found = time.monotonic(), await read()
        board = board_in(found)
        is_under_way = board.analysis and board.analysis.progress != "Current" and not board.analysis.failure
        if not is_under_way or (board.is_current and not for_intervals) or time.monotonic() > deadline:
            return found
        if not has_told:
            tell(f"Waiting for the analysis of the cases, for at most {PATIENCE_SECONDS} s.")
            has_told = True
        await asyncio.sleep(_POLL_SECONDS + time.monotonic() - began)  # a large board is read less often
