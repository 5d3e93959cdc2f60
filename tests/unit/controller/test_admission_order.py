"""Tests that Submissions which share a quota are admitted in order, however their reconciles interleave."""

import asyncio
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from podium.api.settings import Settings
from podium.controller.submissions.admission_order import AdmissionOrder
from podium.controller.submissions.decide import Observed, decide
from podium.rules.admission import PhaseReadiness
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, phase, revision, submission

SETTINGS = Settings(image="podium", runtime_image="runtime")
LIMITED = phase(quota={"total": 3})
READY = PhaseReadiness(LIMITED, revision(LIMITED))


@given(st.permutations(range(20)))
def test_of_twenty_at_once_the_first_three_are_admitted_in_whatever_order_they_are_seen(order):
    stored = {f"s{n:02}": submission(f"s{n:02}", submittedAt=after(n // 2)) for n in order}
    entries = {name: Entry.of(one) for name, one in stored.items()}
    woken = []
    cache, queue = SimpleNamespace(entries=lambda *_: entries.values()), SimpleNamespace(add=woken.append)
    admission_order = AdmissionOrder(cache, queue)

    async def reconcile(name):
        with admission_order.turn(stored[name], READY) as is_its_turn:
            if is_its_turn:
                decided = decide(Observed(stored[name], NOW, READY, list(entries.values())), SETTINGS).submission
                await asyncio.sleep(0)  # the write, during which the others go on
                stored[name], entries[name] = decided, Entry.of(decided)

    async def reconcile_all():
        await asyncio.gather(*map(reconcile, stored))
        while woken:
            await reconcile(woken.pop().name)

    asyncio.run(reconcile_all())
    assert [stored[name].status.state for name in sorted(stored)] == ["Queued"] * 3 + ["Rejected"] * 17
