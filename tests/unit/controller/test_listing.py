"""Tests that the operator's lists stay affordable for the API server when many objects are stored."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest

from podium.controller.cache import Cache
from podium.controller.watches import Watches


class SlowApi:
    """Has no objects, and takes `seconds` of its own clock for each list."""

    def __init__(self, seconds=0):
        self.seconds, self.now, self.asked = seconds, 0, set()

    async def list_pages(self, resource, namespace, labels):
        self.now += self.seconds
        yield {"metadata": {"resourceVersion": "1"}, "items": []}

    async def list(self, resource, namespace, fields):
        self.asked.add((namespace, fields))
        yield {}


@pytest.mark.parametrize(("watched", "asked"), [([], "default"), (["contest", "other"], "contest")])
def test_waiting_for_the_definitions_asks_for_one_key(watched, asked):
    api = SlowApi()
    asyncio.run(Watches(api, Cache(), watched, None).wait_for_definitions())
    assert api.asked == {(asked, "metadata.name=-")}


@pytest.mark.parametrize(("seconds", "pause"), [(0.1, 120), (12, 600), (600, 1800)])
def test_a_slow_list_earns_a_longer_pause(monkeypatch, seconds, pause):
    cache, pauses = Cache(), []
    api = SlowApi(seconds / len(cache.stores))
    watches = Watches(api, cache, [], SimpleNamespace(monotonic=lambda: api.now))

    async def stop(delay):
        pauses.append(delay)
        raise InterruptedError

    asyncio.run(watches.relist_until_done())
    monkeypatch.setattr(asyncio, "sleep", stop)
    with suppress(InterruptedError):
        asyncio.run(watches.keep_listing())
    assert pauses == [pytest.approx(pause)]
