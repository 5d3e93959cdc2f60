"""Tests how the dispatcher shares slots between Competitions and participants."""

from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from podium.controller.cache import Cache
from podium.controller.dispatcher import Dispatcher
from podium.rules import lifecycle
from podium.rules.queue import SlotRequest
from tests.unit.builders import NOW, after, phase, revision, submission


class Slots:
    """A Dispatcher, with stand-ins for Submissions that claim each slot that it reserves for them."""

    def __init__(self, cluster_limit, **limits):
        self.cache, self.requests, self.woken, self.version = Cache(), {}, [], 0
        self.dispatcher = Dispatcher(self.cache, cluster_limit, lambda key: self.woken.append(key[1]))
        for name, limit in limits.items():
            self.set_limit(name, limit)

    def store(self, store, name, body):
        self.version += 1
        metadata = {"name": name, "namespace": "contest", "uid": name, "resourceVersion": str(self.version)}
        store.put(body | {"metadata": metadata})

    def set_limit(self, name, runs):
        self.store(self.cache.competitions, name, {"spec": {"maxConcurrentRuns": runs}})
        self.dispatcher.allocate()

    def submit(self, name, competition="x", runs=1):
        """Queues a Submission. The first letter of its name is its participant."""
        self.version += 1
        self.requests[name] = SlotRequest(("contest", competition), name[0], after(self.version), name, runs, 0, False)
        self.reconcile(name)

    def reconcile(self, name):
        if granted := self.dispatcher.claim(("contest", name), self.requests.get(name)):
            self.requests[name] = self.requests[name].given(granted)

    def end_run(self, name):
        left = self.requests[name] = replace(self.requests[name], active=self.requests[name].active - 1)
        if not left.active and not left.waiting:
            del self.requests[name]
        self.reconcile(name)

    def delete(self, name):
        del self.requests[name]
        self.reconcile(name)

    def running(self):
        while self.woken:
            self.reconcile(self.woken.pop())
        return [name for name, request in self.requests.items() if request.active]


def test_a_second_participant_gets_the_next_free_slot():
    slots = Slots(100, x=1)
    for number in range(50):
        slots.submit(f"a{number}")
    slots.submit("b0")
    slots.end_run("a0")
    slots.reconcile("a1")  # asking first does not take a slot that is reserved
    assert slots.running() == ["b0"]


def test_a_limit_of_zero_pauses_the_queue():
    slots = Slots(100, x=0)
    for name in ("a0", "a1", "b0"):
        slots.submit(name)
    assert slots.running() == []
    slots.set_limit("x", 2)
    assert slots.running() == ["a0", "b0"]


def test_competitions_take_turns_at_the_clusters_slots():
    slots = Slots(1, x=8, y=8)
    for name, competition in (("a0", "x"), ("b0", "x"), ("c0", "y")):
        slots.submit(name, competition)
    slots.end_run("a0")
    assert slots.running() == ["c0"]


def test_a_slot_reserved_for_a_deleted_submission_is_passed_on():
    slots = Slots(100, x=1)
    for name in ("a0", "b0", "c0"):
        slots.submit(name)
    slots.end_run("a0")
    slots.delete("b0")
    assert slots.running() == ["c0"]


def test_slots_and_turns_survive_a_restart():
    slots, pinned_revision = Slots(100, digits=1), revision(phase())
    for number, name in enumerate(("a0", "a1", "b0")):
        one = lifecycle.begin(submission(name, participant=name[0], submittedAt=after(number)), pinned_revision)
        one = lifecycle.conclude(lifecycle.start(one, pinned_revision, int(name == "a0"), 7, NOW), pinned_revision, NOW)
        slots.store(slots.cache.submissions, name, one.json_dict())
        slots.requests[name] = SlotRequest.of(one)
    slots.dispatcher.load()
    slots.reconcile("a1")
    assert slots.running() == ["a0"]
    slots.end_run("a0")
    assert slots.running() == ["b0"]


@given(st.data(), st.integers(1, 4), st.integers(0, 3), st.integers(0, 3))
def test_no_limit_is_passed_and_no_slot_stays_idle(data, cluster_limit, x, y):
    slots, limits = Slots(cluster_limit, x=x, y=y), {"x": x, "y": y}

    def count(*fields):
        totals = Counter()
        for request in slots.requests.values():
            totals[request.competition[1]] += sum(getattr(request, field) for field in fields)
        return totals

    for number, step in enumerate(data.draw(st.lists(st.sampled_from("aabbc.-?"), max_size=25))):
        if step.isalpha():
            slots.submit(f"{step}{number}", data.draw(st.sampled_from("xy")), data.draw(st.integers(1, 3)))
        elif names := [name for name, one in slots.requests.items() if one.active or step != "."]:
            {".": slots.end_run, "-": slots.delete, "?": slots.reconcile}[step](data.draw(st.sampled_from(names)))
        assert count("active").total() <= cluster_limit
        assert count("active") <= Counter(limits)
    slots.running()
    assert count("active").total() == min(cluster_limit, (count("active", "waiting") & Counter(limits)).total())
