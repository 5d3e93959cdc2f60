"""Tests choices that are made at once, with their requests to the API server in any order."""

import asyncio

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

    async def select(self, *arguments, **options):
        await self.wait()
        return await super().select(*arguments, **options)

    def entries(self):
        return {name: Entry.of(Submission.model_validate(raw)) for (_, name), raw in self.objects.items()}


@given(
    requests=st.lists(st.sampled_from(NAMES), min_size=2, max_size=3),
    earlier=st.sampled_from(NAMES),
    count=st.integers(1, 2),
    delays=st.lists(st.integers(0, 6), min_size=15, max_size=15),
)
def test_as_many_choices_stand_as_there_are_places(requests, earlier, count, delays):
    api = SlowApi(delays)
    for name in NAMES:
        api.put(SUBMISSIONS, builders.submission(name, chosen=name == earlier).json_dict())

    async def choose(name):
        await api.wait()
        own = api.entries()
        chosen = await choices.write_choice(api, "contest", own[name], list(own.values()), True)
        await choices.clear_surplus(api, "contest", chosen, count, set(NAMES))

    async def all_at_once():
        await asyncio.gather(*map(choose, requests))

    asyncio.run(all_at_once())
    chosen = {name for name, entry in api.entries().items() if entry.chosen}
    assert len(chosen) == min(count, len({earlier, *requests}))
    assert chosen <= {*requests} if count == 1 else chosen <= {earlier, *requests}
