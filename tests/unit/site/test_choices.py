"""Tests choices that are made at once, with their requests to the API server in any order."""

import asyncio
import itertools
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.submission import Submission
from podium.kube import choices
from podium.kube.resources import SUBMISSIONS
from podium.rules.entries import Entry
from tests.unit import builders
from tests.unit.site.serving import MemoryApi

NAMES = ["red-1", "red-2", "red-3"]


class SlowApi(MemoryApi):
    """Lets other tasks run for a drawn number of turns before each request."""

    def __init__(self, delays):
        super().__init__()
        self._delays = iter(delays)

    async def wait(self):
        for _ in range(next(self._delays, 0)):
            await asyncio.sleep(0)

    async def patch(self, *arguments):
        await self.wait()
        return await super().patch(*arguments)

    async def get(self, *arguments, **options):
        await self.wait()
        return await super().get(*arguments, **options)

    async def select(self, *arguments, **options):
        await self.wait()
        return await super().select(*arguments, **options)

    def entries(self):
        return {name: Entry.of(Submission.model_validate(raw)) for (_, name), raw in self.objects.items()}


@given(
    requests=st.lists(st.sampled_from(NAMES), min_size=2, max_size=3),
    earlier=st.sampled_from(NAMES),
    count=st.integers(1, 2),
    delays=st.lists(st.integers(0, 6), min_size=20, max_size=20),
    clocks=st.lists(st.integers(1, 3), min_size=1, max_size=5),
)
def test_as_many_choices_stand_as_there_are_places(requests, earlier, count, delays, clocks):
    api = SlowApi(delays)
    for name in NAMES:
        api.put(SUBMISSIONS, builders.submission(name, chosen=name == earlier).json_dict())

    async def choose(name):
        await api.wait()
        own = api.entries()
        chosen = await choices.write_choice(api, "contest", name, list(own.values()), True, count)
        await choices.clear_surplus(api, "contest", chosen, count, set(NAMES))

    async def all_at_once():
        await asyncio.gather(*map(choose, requests))

    readings = itertools.cycle(clocks)  # in seconds. Replicas' clocks differ
    with mock.patch.object(choices, "time", SimpleNamespace(time_ns=lambda: next(readings) * 10**9)):
        asyncio.run(all_at_once())
    chosen = {name for name, entry in api.entries().items() if entry.chosen}
    assert len(chosen) == min(count, len({earlier, *requests}))
    assert chosen <= {*requests} if count == 1 else chosen <= {earlier, *requests}


@pytest.mark.parametrize(("count", "stamps"), [(1, [3000, 3001]), (2, [3000])])
def test_a_repeated_choice_never_goes_back_in_time_and_a_final_keeps_its_place(monkeypatch, count, stamps):
    api, readings = SlowApi([]), iter([3, 1])
    api.put(SUBMISSIONS, builders.submission("red-1").json_dict())
    monkeypatch.setattr(choices, "time", SimpleNamespace(time_ns=lambda: next(readings) * 10**9))
    stale = list(api.entries().values())
    for _ in range(2):
        asyncio.run(choices.write_choice(api, "contest", "red-1", stale, True, count))
    assert [change.milliseconds for change in api.entries()["red-1"].choices] == stamps
