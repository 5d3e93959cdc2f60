"""The pure rules, driven as controller/submissions.py and jobs.py drive them, with a fault between any two steps."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from podium.api.submission import State, Submission
from podium.contract.pod import CHECKED_IN
from podium.contract.report import Report
from podium.rules import admission, lifecycle, rescoring
from podium.rules.board import board_of
from podium.rules.entries import Entry
from podium.rules.observe import Stage, Workload
from podium.rules.queue import SlotRequest, serve
from tests.unit.builders import NOW, competition, exited, family, job, pod, revision, submission

QUOTA, SLOTS, MOST_SUBMISSIONS = 2, 3, 6
ATTEMPTS = 1000  # more than the faults of one history, so that each Submission can still reach its score
PHASES = family(quota={"total": QUOTA}, leaderboard={"columns": [{"name": "points"}]})
PINNED = revision(*PHASES)
GATE = admission.PhaseReadiness(PHASES[0], PINNED)

CRASH = None
ENTRIES = st.tuples(st.sampled_from(["team-red", "team-blue"]), st.sampled_from([1, 2, 3, CRASH]))
PICK = st.integers(0, 11)


def child_points(answer, phase, rescore):
    """Differs by child and by rescore, so that a result in the wrong place shows."""
    return answer * {"a": 1, "b": 10}[phase] + 100 * rescore


def ended_pod(report, **status):
    return pod({"referee": exited(message=report.dumps()), "scoring": exited(message=CHECKED_IN)}, **status)


def pick(items, number):
    return list(items)[number % len(items)]


@dataclass(frozen=True)
class Stored:
    version: int
    submission: Submission


class Cluster:
    def __init__(self):
        self.submissions, self.workloads, self.answers = {}, {}, {}
        self.owners, self.reports = {}, {}  # by Job
        self.jobs_made = Counter()  # by attempt
        self.history = defaultdict(list)  # each stored status, by Submission and rescore

    def record(self, version, changed):
        if self.submissions[changed.name].version != version:
            return None
        self.submissions[changed.name] = Stored(version + 1, changed)
        self.history[changed.name, changed.status.rescore or 0].append(changed.status)
        return self.submissions[changed.name]

    def create_job(self, owner, run):
        if run.job not in self.workloads:
            self.jobs_made[owner.name, owner.status.rescore, run.phase, run.attempt] += 1
            self.workloads[run.job], self.owners[run.job] = Workload(job()), owner.name
            self.reports[run.job] = self._report(owner, run)
        return self.workloads[run.job]

    def _report(self, owner, run):
        if (answer := self.answers[owner.name]) is CRASH:
            return Report("ScoringFailed", "It crashed.")
        if run.phase == "main":
            points = sum(child.scores["points"] for child in owner.status.runs if child is not run)
        else:
            points = child_points(answer, run.phase, owner.status.rescore)
        return Report("Scored", "Scored.", {"points": points})

    def move_pod(self, name):
        workload = self.workloads[name]
        if not workload.job["status"].get("failed"):
            moved = ended_pod(self.reports[name]) if workload.pods else pod({"referee": {"running": {}}})
            self.workloads[name] = replace(workload, pods=[moved])


class Operator:
    """One process. A reconcile yields each request to the cluster, and is sent the answer."""

    def __init__(self, cluster):
        self.cluster, self.unborn = cluster, defaultdict(set)
        self.request = self._reconciling = None
        self.hear_of_submissions()
        self.hear_of_workloads()

    def hear_of_submissions(self):
        self.submissions = dict(self.cluster.submissions)

    def hear_of_workloads(self):
        self.workloads = dict(self.cluster.workloads)

    def step(self, name):
        """Sends the pending request, or else begins to reconcile `name`."""
        if not self.request:
            self._reconciling = self._reconcile(name)
        try:
            self.request = self._reconciling.send(self.request() if self.request else None)
        except StopIteration:
            self.request = None

    def finish(self, name):
        self.step(name)
        while self.request:
            self.step(name)

    def _reconcile(self, name):
        stored = self.submissions[name]
        before = stored.submission
        others = [one.submission for key, one in self.submissions.items() if key != name]
        own = [Entry.of(one) for one in others if one.spec.participant == before.spec.participant]
        behind = any(entry.undecided and entry.order < Entry.of(before).order for entry in own)
        if behind and admission.needs_its_turn(before, GATE):
            return
        after = yield from self._decide(before, own, others)
        if after.status != before.status:
            self.unborn[name] |= {run.job for run in after.status.runs} - {run.job for run in before.status.runs}
            if not (written := (yield partial(self.cluster.record, stored.version, after))):
                return
            if written.version > self.submissions[name].version:
                self.submissions[name] = written
        yield from self._act(after)

    def _decide(self, current, own, others):
        if current.wants_rescore:
            current = rescoring.begin(current, PINNED, NOW)
        elif not current.status.final and not current.status.revision:
            current = admission.admit(current, GATE, 600, NOW, own)
        if not current.status.final:
            current = lifecycle.advance(current, PINNED, (yield from self._look(current)), ATTEMPTS, NOW)
        current = rescoring.finish(current, NOW)
        claimants = list(filter(None, map(SlotRequest.of, [current, *others])))
        free = SLOTS - sum(claimant.active for claimant in claimants)
        slots = sum(claimant.name == current.name for claimant in serve(claimants, {}, lambda _: free))
        return lifecycle.start(current, PINNED, slots, 1, NOW)

    def _look(self, current):
        confirmed = set()
        while True:
            workloads = {
                run.job: self.workloads.get(run.job) or Workload(unborn=self._is_unborn(current.name, run.job))
                for run in current.status.work
                if run.holds_slot
            }
            sights = lifecycle.look(current, PINNED, workloads, NOW)
            if not (lost := {name for name, sight in sights.items() if sight.stage is Stage.LOST} - confirmed):
                return sights
            for name in sorted(lost):
                self.workloads[name] = yield partial(self.cluster.workloads.get, name)
            confirmed |= lost

    def _act(self, current):
        going = {run.job: run for run in current.status.runs if run.holds_slot}
        for name, run in going.items():
            if self._is_unborn(current.name, name):
                self.workloads[name] = yield partial(self.cluster.create_job, current, run)
                self.unborn[current.name].discard(name)
        if not going:
            self.unborn.pop(current.name, None)
        # With no retention, which is the harder case.
        for name in [name for name in self.workloads if self.cluster.owners.get(name) == current.name]:
            if name not in going:
                yield partial(self.cluster.workloads.pop, name, None)
                self.workloads.pop(name, None)

    def _is_unborn(self, owner, name):
        if self.workloads.get(name):
            self.unborn[owner].discard(name)
        return name in self.unborn[owner]


class Contest(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cluster = Cluster()
        self.operator = Operator(self.cluster)
        self.late_requests = []

    def stored(self):
        return [one.submission for one in self.cluster.submissions.values()]

    @initialize(entries=st.lists(ENTRIES, min_size=1, max_size=4))
    def open(self, entries):
        for entry in entries:
            self.submit(entry)
        self.operator.hear_of_submissions()

    @precondition(lambda self: len(self.cluster.submissions) < MOST_SUBMISSIONS)
    @rule(entry=ENTRIES)
    def submit(self, entry):
        name = f"entry-{len(self.cluster.submissions)}"
        self.cluster.submissions[name] = Stored(0, submission(name, participant=entry[0]))
        self.cluster.answers[name] = entry[1]

    @rule(which=PICK)
    def ask_for_a_rescore(self, which):
        stored = pick(self.cluster.submissions.values(), which)
        spec = stored.submission.spec.model_copy(update={"rescore": stored.submission.spec.rescore + 1})
        self.cluster.record(stored.version, stored.submission.model_copy(update={"spec": spec}))

    @rule(which=PICK, steps=st.integers(1, 4))
    def reconcile_partly(self, which, steps):
        for _ in range(steps):
            self.operator.step(pick(self.operator.submissions, which))

    @rule(submissions=st.booleans())
    def deliver_one_watch(self, submissions):
        self.operator.hear_of_submissions() if submissions else self.operator.hear_of_workloads()

    @rule()
    def go_well_for_a_while(self):
        for name in self.cluster.workloads:
            self.cluster.move_pod(name)
        self.operator.hear_of_submissions()
        self.operator.hear_of_workloads()
        for name in self.cluster.submissions:
            self.operator.finish(name)

    @rule(request=st.sampled_from(["lost", "lands", "lands late"]))
    def crash(self, request):
        if self.operator.request and request == "lands":
            self.operator.request()
        elif self.operator.request and request == "lands late":
            self.late_requests.append(self.operator.request)
        self.operator = Operator(self.cluster)

    @rule(which=PICK, rounds=st.integers(0, 8))
    def freeze_mid_request(self, which, rounds):
        self.operator.step(pick(self.operator.submissions, which))
        self.crash("lands late")
        for _ in range(rounds):
            self.go_well_for_a_while()

    @precondition(lambda self: self.late_requests)
    @rule()
    def land_a_late_request(self):
        self.late_requests.pop(0)()

    @precondition(lambda self: self.cluster.workloads)
    @rule(which=PICK, fault=st.sampled_from([None, "evict", "delete pod", "delete Job"]))
    def move_or_lose_a_pod(self, which, fault):
        name = pick(self.cluster.workloads, which)
        if fault is None:
            self.cluster.move_pod(name)
        elif fault == "delete Job":
            del self.cluster.workloads[name]
        else:
            # An evicted referee can still report, on half-done work.
            disrupted = [{"type": "DisruptionTarget", "status": "True"}]
            evicted = ended_pod(Report("Scored", "Scored.", {"points": -1}), conditions=disrupted)
            self.cluster.workloads[name] = Workload(job(failed=1), [evicted] if fault == "evict" else [])

    @invariant()
    def no_attempt_has_two_jobs(self):
        assert set(self.cluster.jobs_made.values()) <= {1}

    @invariant()
    def no_submission_has_two_parent_results(self):
        for statuses in self.cluster.history.values():
            parents = [run for status in statuses for run in status.runs if run.phase == "main"]
            assert len({run.job for run in parents if run.state.final}) <= 1

    @invariant()
    def no_final_state_changes(self):
        for statuses in self.cluster.history.values():
            first = next((index for index, status in enumerate(statuses) if status.final), len(statuses))
            assert all(status == statuses[first] for status in statuses[first:])

    @invariant()
    def the_quota_is_never_exceeded(self):
        counted = (one for one in self.stored() if one.status.revision and self.cluster.answers[one.name] is not CRASH)
        assert max(Counter(one.spec.participant for one in counted).values(), default=0) <= QUOTA

    def teardown(self):
        """Once the faults stop, everything ends as it should."""
        while self.late_requests:
            self.land_a_late_request()
        for _ in range(100):
            self.go_well_for_a_while()
            if not self.cluster.workloads and not any(Entry.of(one).busy for one in self.stored()):
                break
        else:
            raise AssertionError(f"It never came to rest: {self.stored()}")
        self.no_attempt_has_two_jobs()
        self.no_submission_has_two_parent_results()
        self.no_final_state_changes()
        self.the_quota_is_never_exceeded()
        self.check_scores_and_board()

    def check_scores_and_board(self):
        best, admitted = {}, Counter()
        for one in self.stored():
            answer, status, participant = self.cluster.answers[one.name], one.status, one.spec.participant
            if status.state is State.REJECTED:
                assert status.reason == "QuotaExceeded" and admitted[participant] >= QUOTA
                continue
            admitted[participant] += 1
            if answer is CRASH:
                assert (status.state, status.reason, status.scores) == (State.FAILED, "ChildFailed", None)
                continue
            points = sum(child_points(answer, child, one.spec.rescore) for child in "ab")
            assert (status.state, status.scores) == (State.SUCCEEDED, {"points": points})
            best[participant] = min((-points, one.name), best.get(participant, (0, "")))
        order = sorted(best.values())
        offline = [(1 + sum(other < badness for other, _ in order), name, -badness) for badness, name in order]
        rows = board_of(PHASES[0], competition(), PHASES, map(Entry.of, self.stored())).rows
        assert [(row.rank, row.submission, row.scores["points"]) for row in rows] == offline


TestContest = Contest.TestCase
TestContest.settings = settings(max_examples=100, stateful_step_count=60)
