"""Tests that long work leaves the operator's event loop free to renew the Lease."""

import asyncio
import threading
from types import SimpleNamespace

from podium.api.settings import Settings
from podium.controller.cache import Cache
from podium.controller.clock import Clock
from podium.controller.context import Context
from podium.controller.manager import Manager
from podium.controller.phases import reconciler
from podium.controller.work_queue import WorkItem
from tests.unit.controller.simulation.api import InMemoryApi


def test_the_loop_runs_while_a_large_board_is_ranked(monkeypatch):
    loop_ran = threading.Event()
    monkeypatch.setattr(reconciler, "decide", lambda _: loop_ran.wait(60))

    async def decided():
        asyncio.get_running_loop().call_soon(loop_ran.set)
        return await reconciler.decide_without_blocking(SimpleNamespace(entries=range(30_000)))

    assert asyncio.run(decided())


def test_the_loop_runs_between_reconciles_that_send_no_request():
    async def waiting_in_each_round():
        settings = Settings(image="podium", runtime_image="runtime")
        context = Context(settings, Clock(), InMemoryApi(None), Cache(), None, is_leader=lambda: True)
        for number in range(1000):
            context.queue.add(WorkItem("Phase", "contest", f"gone-{number}"))
        running, waiting = asyncio.create_task(Manager(context, None).run()), set()
        while len(context.queue) and not running.done():
            waiting.add(len(context.queue))
            await asyncio.sleep(0)
        running.cancel()
        return waiting

    assert len(asyncio.run(waiting_in_each_round())) > 50
