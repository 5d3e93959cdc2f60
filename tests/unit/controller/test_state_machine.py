"""Drives the real operator through random histories of crashes, stale caches, lost requests and users' actions.

`simulation/` stands in for the cluster. The invariants here and in `simulation/history.py` must hold throughout, and
once the faults stop, every Submission must end with the right score and the board must be right.
"""

import inspect
import logging
import logging.handlers
from collections import Counter

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from prometheus_client import REGISTRY

from podium.api.common import stamp
from podium.api.revision import Revision
from podium.api.settings import Settings
from podium.api.submission import State
from podium.kube.api import Api
from podium.kube.resources import COMPETITIONS, JOBS, PARTICIPANTS, PHASES, PODS, REVISIONS, SUBMISSIONS
from tests.unit.controller.simulation.api import InMemoryApi, Server
from tests.unit.controller.simulation.history import History
from tests.unit.controller.simulation.pods import CRASHES, DEAD_LINK, Pods, child_points
from tests.unit.controller.simulation.process import OperatorProcess
from tests.unit.controller.simulation.virtual_time import VirtualClock, VirtualLoop

QUOTA, SLOTS, MAX_SUBMISSIONS = 2, 3, 6
A_DAY = 86_400  # longer than any history, so that no fault uses up a time-out
SETTINGS = Settings(
    image="podium",
    runtime_image="runtime",
    max_attempts=1000,  # more than the faults of any history, so that each Submission can still reach its score
    pending_timeout_seconds=A_DAY,
    job_retention_seconds=0,  # the harder case: a Job is deleted as soon as its result is recorded
)
BACK_OFF_SECONDS = 16  # longer than the work queue's longest

# A participant, an answer, and whether it comes from a URL.
ENTRIES = st.tuples(st.sampled_from(["red", "blue"]), st.sampled_from([1, 2, 3, CRASHES, DEAD_LINK]), st.booleans())
WATCHES = st.sampled_from([SUBMISSIONS, JOBS, PODS, PHASES, COMPETITIONS, PARTICIPANTS])
INDEX = st.integers(0, 11)


def pick(items, index):
    return list(items)[index % len(items)]


def scorer(version):
    return {"command": ["score", str(version)]}


class Contest(RuleBasedStateMachine):
    """A Competition whose Phase `main` has the children `a` and `b`, a quota, and fewer slots than it needs.

    `b` predicts and scores in separate pods.
    """

    def __init__(self):
        super().__init__()
        self.loop = VirtualLoop()
        self.clock = VirtualClock(self.loop)
        self.server = Server(self.clock)
        self.history = History(self.server)
        self.answers, self.late_requests, self.scorer_version = {}, [], 0
        self.pods = Pods(self.server, self.answers, self.history.attempts)
        self.errors = logging.handlers.BufferingHandler(capacity=10_000)
        self.errors.setLevel(logging.ERROR)
        logging.getLogger().addHandler(self.errors)
        self.apply_competition()
        self.start_operator()

    def apply_competition(self):
        spec = {"maxConcurrentRuns": SLOTS, "pod": {"startTimeoutSeconds": A_DAY}}
        self.server.create(COMPETITIONS, {"metadata": {"name": "digits"}, "spec": spec})
        parent = {
            "children": [{"phase": "a"}, {"phase": "b"}],
            "quota": {"total": QUOTA},
            "leaderboard": {"columns": [{"name": "points"}]},
        }
        child = {"acceptsSubmissions": False}
        apart = {"isolation": "SeparatePods", "ingestion": {"command": ["predict"]}}
        for name, spec in {"main": parent, "a": child, "b": child | apart}.items():
            spec = {"competition": "digits", "scoring": scorer(0), **spec}
            self.server.create(PHASES, {"metadata": {"name": name}, "spec": spec})

    def start_operator(self):
        self.operator = OperatorProcess(self.server, self.loop, self.clock, SETTINGS)

    def stored(self):
        return [self.history.submissions[name] for name in self.server.objects[SUBMISSIONS]]

    @initialize(entries=st.lists(ENTRIES, min_size=1, max_size=4), is_set_up=st.booleans())
    def open(self, entries, is_set_up):
        if is_set_up:
            self.operator.catch_up()
        for entry in entries:
            self.submit(entry)

    # What users do

    @precondition(lambda self: len(self.answers) < MAX_SUBMISSIONS)
    @rule(entry=ENTRIES)
    def submit(self, entry):
        (participant, answer, from_url), name = entry, f"entry-{len(self.answers)}"
        self.answers[name] = answer
        source = {"url": f"https://example.org/{name}"} if from_url or answer == DEAD_LINK else {"files": {"a": "1"}}
        spec = {"phase": "main", "participant": participant, "source": source}
        self.server.create(SUBMISSIONS, {"metadata": {"name": name}, "spec": spec})

    @precondition(lambda self: self.stored())
    @rule(which=INDEX, action=st.sampled_from(["rescore", "rescore", "cancel", "cancel", "delete"]))
    def change_a_submission(self, which, action):
        submission = pick(self.stored(), which)
        if action == "delete":
            self.server.delete(SUBMISSIONS, submission.name)
        else:
            spec = {"cancel": True} if action == "cancel" else {"rescore": submission.spec.rescore + 1}
            self.server.patch(SUBMISSIONS, submission.name, {"spec": spec})

    @rule(participant=st.sampled_from(["red", "blue"]), action=st.sampled_from(["disqualify", "undo", "delete"]))
    def change_a_participant(self, participant, action):
        if action == "delete":
            self.server.delete(PARTICIPANTS, participant)
        else:
            spec = {"competition": "digits", "disqualified": {"reason": "Shared"} if action == "disqualify" else None}
            self.server.apply(PARTICIPANTS, {"metadata": {"name": participant}, "spec": {"competition": "digits"}})
            self.server.patch(PARTICIPANTS, participant, {"spec": spec})

    @rule()
    def edit_a_scorer(self):
        self.scorer_version += 1
        self.server.patch(PHASES, "a", {"spec": {"scoring": scorer(self.scorer_version)}})

    # What the cluster does

    @rule(which=INDEX, count=st.integers(1, 8))
    def serve_some_requests(self, which, count):
        for _ in range(count):
            if requests := self.operator.api.in_flight:
                pick(requests, which).serve()
                self.loop.advance()

    @rule(watch=WATCHES, count=st.integers(1, 8))
    def deliver_some_events(self, watch, count):
        self.operator.deliver(watch, count)

    @rule(lagging=st.sets(WATCHES, max_size=2), rounds=st.integers(1, 4), seconds=st.sampled_from([0, 6, 50]))
    def work_with_stale_watches(self, lagging, rounds, seconds):
        for _ in range(rounds):
            self.advance_pods()
            self.loop.advance(seconds)
            self.operator.catch_up(lagging)

    @rule(rounds=st.integers(1, 4))
    def work_without_faults(self, rounds):
        for _ in range(rounds):
            self.advance_pods()
            self.settle()

    def advance_pods(self):
        for job in self.pods.unfinished_jobs():
            self.pods.advance(job)

    def settle(self):
        """Lets the operator catch up and retry what failed. Then the slots must be used, and the board be right."""
        for seconds in (0, BACK_OFF_SECONDS, 11):  # the last is the board's longest delay
            self.loop.advance(seconds)
            self.operator.catch_up()
        self.check_board()
        runs = [run for submission in self.stored() for run in submission.status.work]
        active = {run.job for run in runs if run.holds_slot}
        assert active == self.server.objects[JOBS].keys()
        assert len(active) == min(SLOTS, sum(not run.state.final for run in runs))

    # Faults

    def run_up_to_a_write(self, resource, skip):
        """Lets pods and the operator go on until it sends a write of this kind, after `skip` others."""
        for _ in range(30):
            if not self.operator.api.in_flight:
                self.advance_pods()
                for watch in self.operator.undelivered:
                    self.operator.deliver(watch)
            for request in self.operator.api.in_flight:
                if request.resource is resource and request.verb not in ("get", "list") and (skip := skip - 1) < 0:
                    return request
                request.serve()
            self.loop.advance()
        return None

    WRITES = {"resource": st.sampled_from([SUBMISSIONS, SUBMISSIONS, JOBS, REVISIONS]), "skip": st.integers(0, 3)}

    @rule(**WRITES, lands=st.booleans())
    def lose_a_write_or_its_answer(self, resource, skip, lands):
        if request := self.run_up_to_a_write(resource, skip):
            created = self.history.jobs_created.copy()
            if lands:
                request.land()
            # If this Job is deleted before the operator sees it, the operator cannot know that it ever existed.
            self.history.jobs_created = created
            request.time_out()
            self.loop.advance()

    @rule(**WRITES, fate=st.sampled_from(["lost", "lands", "lands late"]))
    def crash_during_a_write(self, resource, skip, fate):
        self.run_up_to_a_write(resource, skip)
        self.history.crashes += 1
        for request in self.operator.crash():
            if fate == "lands":
                request.land()
            elif fate == "lands late":
                self.late_requests.append(request)
        self.start_operator()

    @precondition(lambda self: self.late_requests)
    @rule()
    def land_a_late_request(self):
        jobs = set(self.server.objects[JOBS])
        self.late_requests.pop(0).land()
        self.history.late_jobs |= self.server.objects[JOBS].keys() - jobs

    @precondition(lambda self: self.pods.unfinished_jobs())
    @rule(which=INDEX, fault=st.sampled_from(["evict", "delete pod", "delete Job"]))
    def lose_a_run(self, which, fault):
        job = pick(self.pods.unfinished_jobs(), which)
        if fault == "delete Job":
            self.server.delete(JOBS, job)
        else:
            (self.pods.evict if fault == "evict" else self.pods.delete_pod)(job)

    @precondition(lambda self: self.pods.unfinished_jobs())
    @rule(which=INDEX, lingers=st.booleans(), resumed_at_once=st.booleans())
    def preempt_a_run(self, which, lingers, resumed_at_once):
        job = pick(self.pods.unfinished_jobs(), which)
        self.pods.suspend(job, stamp(self.clock.now()), lingers)
        if resumed_at_once:
            self.pods.resume(job, stamp(self.clock.now()))

    @precondition(lambda self: self.pods.suspended_jobs())
    @rule()
    def resume_the_runs(self):
        for job in self.pods.suspended_jobs():
            self.pods.resume(job, stamp(self.clock.now()))

    # What must hold

    @invariant()
    def nothing_raises(self):
        assert [self.errors.format(record) for record in self.errors.buffer] == []

    @invariant()
    def no_job_is_created_twice(self):
        assert set(self.history.jobs_created.values()) <= {1}

    @invariant()
    def the_quota_is_never_exceeded(self):
        admitted = (one for one in self.stored() if one.status.revision and one.status.state is not State.CANCELLED)
        counted = Counter(one.spec.participant for one in admitted if self.answers[one.name] in (1, 2, 3))
        assert max(counted.values(), default=0) <= QUOTA

    def teardown(self):
        try:
            self.run_to_the_end()
            self.nothing_raises()
            self.no_job_is_created_twice()
            self.the_quota_is_never_exceeded()
            for submission in self.stored():
                self.check_result(submission)
            self.check_idle()
        finally:
            self.close()

    def close(self):
        self.operator.crash()
        self.loop.close()
        logging.getLogger().removeHandler(self.errors)

    def run_to_the_end(self):
        while self.late_requests:
            self.land_a_late_request()
        self.resume_the_runs()
        for _ in range(100):
            self.work_without_faults(rounds=1)
            if all(one.status.final and not one.wants_rescore for one in self.stored()):
                return
        raise AssertionError(f"Not every Submission ended: {self.stored()}")

    def check_result(self, submission):
        spec, status, answer = submission.spec, submission.status, self.answers[submission.name]
        if status.state is State.REJECTED:
            earlier = [one for one in self.history.submissions.values() if one.name < submission.name]
            admitted = sum(one.spec.participant == spec.participant and bool(one.status.revision) for one in earlier)
            assert status.reason == "QuotaExceeded" and admitted >= QUOTA
        elif status.state is State.CANCELLED:
            assert spec.cancel and status.scores is None
        elif answer in (CRASHES, DEAD_LINK):
            reason = "ChildFailed" if answer == CRASHES else "DownloadFailed"
            assert (status.state, status.reason, status.scores) == (State.FAILED, reason, None)
        else:
            assert status.state is State.SUCCEEDED
            revision = Revision.model_validate(self.server.objects[REVISIONS][status.scored_revision]["data"])
            versions = {run.phase: int(run.scoring.command[-1]) for run in revision.children}
            points = sum(child_points(answer, child, spec.rescore, version) for child, version in versions.items())
            assert status.scores == {"points": points}

    def check_board(self):
        best = {}
        for one in self.stored():
            standing = one.status.previous or one.status  # during a rescore, the old result stands
            participant = self.server.get(PARTICIPANTS, one.spec.participant) or {"spec": {}}
            if standing.state is State.SUCCEEDED and "disqualified" not in participant["spec"]:
                key = -standing.runs[-1].scores["points"], one.name
                best[one.spec.participant] = min(key, best.get(one.spec.participant, key))
        order = sorted(best.values())
        expected = [(1 + sum(other < negated for other, _ in order), name, -negated) for negated, name in order]
        rows = self.server.objects[PHASES]["main"]["status"].get("leaderboard", [])
        assert [(row["rank"], row["submission"], row["scores"]["points"]) for row in rows] == expected

    def check_idle(self):
        """Once it has had time to prune, the operator must write nothing, and have kept the revisions in use."""
        for _ in range(3):
            self.loop.advance(60)
            self.operator.catch_up()
        version = self.server.version
        self.loop.advance(150)
        self.operator.catch_up()
        assert self.server.version == version
        assert {one.status.revision for one in self.stored()} <= {None, *self.server.objects[REVISIONS]}


TestContest = Contest.TestCase
TestContest.settings = settings(
    stateful_step_count=30, phases=[Phase.generate, Phase.shrink], report_multiple_bugs=False
)


@pytest.mark.parametrize("fate", ["lost", "lands late"])
def test_crashes_between_recording_a_job_and_creating_it_cost_no_attempt(fate):
    contest = Contest()
    contest.open([("red", 1, False)], is_set_up=True)
    for _ in range(3):
        contest.crash_during_a_write(JOBS, 0, fate)
    contest.settle()
    contest.teardown()
    runs = contest.stored()[0].status.runs
    assert [(run.attempt, run.restarts) for run in runs] == [(1, 3), (1, None), (1, None)]


def test_only_a_change_of_disqualification_wakes_a_phase_and_a_restart_never_shows_the_disqualified():
    def reconciles():
        return REGISTRY.get_sample_value("podium_reconcile_duration_seconds_count", {"kind": "Phase"})

    contest = Contest()
    contest.open([("red", 1, False)], is_set_up=True)
    contest.run_to_the_end()
    contest.change_a_participant("red", "disqualify")
    contest.settle()
    before = reconciles()
    contest.change_a_participant("blue", "undo")
    contest.server.patch(PARTICIPANTS, "red", {"spec": {"approved": True, "disqualified": {"reason": "Other"}}})
    contest.settle()
    assert reconciles() == before > 0

    version = contest.server.version
    contest.operator.crash()
    contest.start_operator()
    contest.operator.catch_up(lagging=[PARTICIPANTS])
    assert contest.server.version == version
    contest.change_a_participant("red", "undo")
    contest.teardown()
    assert contest.server.get(PHASES, "main")["status"]["entries"] == 1


@pytest.mark.parametrize("method", ["get", "list", "list_pages", "create", "patch", "apply", "delete"])
def test_the_stand_in_takes_the_same_arguments_as_the_real_api(method):
    stand_in, real = (list(inspect.signature(getattr(api, method)).parameters) for api in (InMemoryApi, Api))
    assert stand_in == real[: len(stand_in)]
