"""Makes the pages that people reload or poll take turns on the event loop."""

import asyncio


class Turns:
    """Lets one waiter go on at a time, with a round of the event loop between them.

    An upload needs dozens of rounds. Without this, each of them could hold a page for every watcher.
    """

    def __init__(self) -> None:
        self._line = asyncio.Lock()

    async def wait(self) -> None:
        async with self._line:
            await asyncio.sleep(0)
