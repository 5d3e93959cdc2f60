import asyncio
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium.api.settings import Settings
from podium.contract.reasons import Failure, Reason
from podium.controller.door import Door
from podium.controller.queue import Item
from podium.rules import lifecycle
from podium.rules.admission import PhaseReadiness, admit
from podium.rules.entries import Entry
from tests.unit.builders import NOW, after, phase, revision, submission

STRICT = {"endTime": NOW, "quota": {"total": 0}, "maxSubmissionSize": 0}


def gate(**spec):
    return PhaseReadiness(phase(**spec), revision(phase(**spec)))


@pytest.mark.parametrize(
    ("spec", "reason", "words", "next_time"),
    [
        ({"startTime": after(60)}, "PhaseNotOpen", "Submit from 2027-01-01T00:01:00Z", after(60)),
        ({"endTime": NOW}, "PhaseClosed", "closed at 2027-01-01T00:00:00Z", None),
        ({"maxSubmissionSize": 1}, "TooLarge", "2 bytes", None),
        ({"quota": {"total": 1}}, "QuotaExceeded", "No more", None),
        ({"quota": {"perDay": 1}}, "QuotaExceeded", "Submit again from", after(86400)),
    ],
)
def test_rejected_says_why_and_when(spec, reason, words, next_time):
    own = [Entry("first", "main", "team-red", NOW, admitted=True)]
    status = admit(submission(source={"files": {"answer": "é"}}), gate(**spec), 600, NOW, own).status
    assert (status.state, status.reason, status.next_submission_time) == ("Rejected", reason, next_time)
    assert words in status.message


def test_a_submission_of_exactly_the_size_limit_is_taken():
    assert admit(submission(), gate(maxSubmissionSize=1), 600, NOW).status.revision


def test_the_time_submitted_is_judged_and_not_the_time_seen():
    assert admit(submission(), gate(endTime=after(1)), 600, after(9999)).status.revision
    assert admit(submission(), gate(startTime=after(1)), 600, after(9999)).status.reason == "PhaseNotOpen"


@pytest.mark.parametrize("spec", [{"test": True}, {"migratedFrom": "red-0"}])
def test_trials_and_migrations_are_outside_schedule_and_quota(spec):
    assert admit(submission(**spec), gate(**STRICT), 600, NOW).status.revision


def test_quota_is_not_judged_until_the_phase_is_ready():
    staging = PhaseReadiness(phase(quota={"total": 0}), Failure(Reason.STAGING, "It is being staged."))
    assert admit(submission(), staging, 600, NOW).status.state == "Pending"


THREE = gate(quota={"total": 3})


@given(st.permutations(range(20)))
def test_twenty_at_once_admit_the_first_three_in_whatever_order_they_are_seen(order):
    stored = {f"s{n:02}": submission(f"s{n:02}", submittedAt=after(n // 2)) for n in order}
    entries = {name: Entry.of(one) for name, one in stored.items()}
    woken = []
    cluster = SimpleNamespace(cache=SimpleNamespace(entries=lambda *_: entries.values()))
    settings = Settings(image="image", runtime_image="runtime")
    door = Door(cluster, settings, SimpleNamespace(add=woken.append), SimpleNamespace(gate=lambda _: THREE))

    async def reconcile(item):
        with door.turn(item, stored[item.name]) as its_turn:
            if its_turn:
                decided = admit(stored[item.name], THREE, 600, NOW, list(entries.values()))
                if decided.status.revision:
                    decided = lifecycle.conclude(decided, THREE.readiness, NOW)
                await asyncio.sleep(0)  # the write, during which the others go on
                stored[item.name], entries[item.name] = decided, Entry.of(decided)

    async def work():
        await asyncio.gather(*(reconcile(Item("Submission", "contest", name)) for name in stored))
        while woken:
            await reconcile(woken.pop())

    asyncio.run(work())
    assert [stored[name].status.state for name in sorted(stored)] == ["Queued"] * 3 + ["Rejected"] * 17
