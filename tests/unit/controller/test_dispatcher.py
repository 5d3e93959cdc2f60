from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from podium.controller.cache import Cache
from podium.controller.dispatcher import Dispatcher
from podium.rules import lifecycle
from podium.rules.queue import SlotRequest
from tests.unit.builders import NOW, after, phase, revision, submission


class Office:
    """A dispatcher, and Submissions that take what it offers."""

    def __init__(self, cluster_limit, **limits):
        self.cache, self.claimants, self.woken, self.version = Cache(), {}, [], 0
        self.dispatcher = Dispatcher(self.cache, cluster_limit, lambda key: self.woken.append(key[1]))
        for name, limit in limits.items():
            self.limit(name, limit)

    def store(self, store, name, body):
        self.version += 1
        metadata = {"name": name, "namespace": "contest", "uid": name, "resourceVersion": str(self.version)}
        store.put(body | {"metadata": metadata})

    def limit(self, name, runs):
        self.store(self.cache.competitions, name, {"spec": {"maxConcurrentRuns": runs}})
        self.dispatcher.allocate()

    def send(self, name, competition="x", runs=1):
        """The name's first letter is the participant."""
        self.version += 1
        self.claimants[name] = SlotRequest(("contest", competition), name[0], after(self.version), name, runs, 0, False)
        self.reconcile(name)

    def reconcile(self, name):
        if slots := self.dispatcher.claim(("contest", name), self.claimants.get(name)):
            self.claimants[name] = self.claimants[name].given(slots)

    def end_run(self, name):
        left = self.claimants[name] = replace(self.claimants[name], active=self.claimants[name].active - 1)
        if not left.active and not left.waiting:
            del self.claimants[name]
        self.reconcile(name)

    def delete(self, name):
        del self.claimants[name]
        self.reconcile(name)

    def running(self):
        while self.woken:
            self.reconcile(self.woken.pop())
        return [name for name, claimant in self.claimants.items() if claimant.active]


def test_b_gets_the_next_free_slot():
    office = Office(100, x=1)
    for number in range(50):
        office.send(f"a{number}")
    office.send("b0")
    office.end_run("a0")
    office.reconcile("a1")  # asking first does not take what was promised
    assert office.running() == ["b0"]


def test_a_limit_of_nought_holds_the_queue():
    office = Office(100, x=0)
    for name in ("a0", "a1", "b0"):
        office.send(name)
    assert office.running() == []
    office.limit("x", 2)
    assert office.running() == ["a0", "b0"]


def test_the_clusters_slots_go_round_the_competitions():
    office = Office(1, x=8, y=8)
    for name, competition in (("a0", "x"), ("b0", "x"), ("c0", "y")):
        office.send(name, competition)
    office.end_run("a0")
    assert office.running() == ["c0"]


def test_a_slot_promised_to_a_deleted_submission_is_passed_on():
    office = Office(100, x=1)
    for name in ("a0", "b0", "c0"):
        office.send(name)
    office.end_run("a0")
    office.delete("b0")
    assert office.running() == ["c0"]


def test_slots_and_turns_survive_a_restart():
    office, pinned = Office(100, digits=1), revision(phase())
    for number, name in enumerate(("a0", "a1", "b0")):
        one = lifecycle.begin(submission(name, participant=name[0], submittedAt=after(number)), pinned)
        one = lifecycle.conclude(lifecycle.start(one, pinned, int(name == "a0"), 7, NOW), pinned, NOW)
        office.store(office.cache.submissions, name, one.json_dict())
        office.claimants[name] = SlotRequest.of(one)
    office.dispatcher.load()
    office.reconcile("a1")
    assert office.running() == ["a0"]
    office.end_run("a0")
    assert office.running() == ["b0"]


@given(st.data(), st.integers(1, 4), st.integers(0, 3), st.integers(0, 3))
def test_no_limit_is_passed_and_no_slot_stays_idle(data, cluster_limit, x, y):
    office, limits = Office(cluster_limit, x=x, y=y), {"x": x, "y": y}

    def count(*fields):
        found = Counter()
        for claimant in office.claimants.values():
            found[claimant.competition[1]] += sum(getattr(claimant, field) for field in fields)
        return found

    for number, step in enumerate(data.draw(st.lists(st.sampled_from("aabbc.-?"), max_size=25))):
        if step.isalpha():
            office.send(f"{step}{number}", data.draw(st.sampled_from("xy")), data.draw(st.integers(1, 3)))
        elif names := [name for name, one in office.claimants.items() if one.active or step != "."]:
            {".": office.end_run, "-": office.delete, "?": office.reconcile}[step](data.draw(st.sampled_from(names)))
        assert count("active").total() <= cluster_limit
        assert count("active") <= Counter(limits)
    office.running()
    assert count("active").total() == min(cluster_limit, (count("active", "waiting") & Counter(limits)).total())
