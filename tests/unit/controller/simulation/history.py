"""Checks each write to the in-memory API as it happens, against all the writes before it."""

from collections import Counter
from typing import NamedTuple

from podium.api.submission import Submission
from podium.contract.steps import StepKind
from podium.kube.resources import JOBS, REVISIONS, SUBMISSIONS
from podium.rules.steps import all_steps


class Attempt(NamedTuple):
    """One try at one step of a Submission."""

    submission: str
    url: str | None
    rescore: int
    kind: StepKind
    step: str
    number: int
    restarts: int


class History:
    """Holds what has been stored, and fails at the write that breaks a promise."""

    def __init__(self, server):
        self._server = server
        self.submissions = {}  # the last version of each, also once it is deleted
        self.attempts = {}  # by the name of the Job that a status recorded
        self.jobs_created = Counter()  # by Attempt
        self.late_jobs = set()  # those that a crashed operator's request created after the next one took over
        self.crashes = 0
        self._existed = set()  # the names of all Jobs so far
        self._results = {}  # by Submission and rescore
        self._parent_jobs = {}  # the Job of the parent run that ended, by Submission and rescore
        server.watchers.append(self._check)

    def _check(self, resource, event):
        if resource is SUBMISSIONS and event["type"] != "DELETED":
            self._check_submission(Submission.model_validate(event["object"]))
        elif resource is JOBS and event["type"] == "ADDED":
            name = event["object"]["metadata"]["name"]
            assert name in self.attempts, "a Job was created before a status recorded it"
            self._existed.add(name)
            self.jobs_created[self.attempts[name]] += 1

    def _check_submission(self, submission):
        name, spec, status = submission.name, submission.spec, submission.status
        before, scoring = self.submissions.get(name), (name, status.rescore or 0)
        self.submissions[name] = submission
        if before is None or before.status == status:
            return
        for step in all_steps(status):
            if job := step.run.job:
                tries = step.run.attempt, step.run.restarts or 0
                attempt = Attempt(name, spec.source.url, scoring[1], step.kind, step.name, *tries)
                # A rescore that does not go ahead keeps the earlier runs, under its own number.
                first = self.attempts.setdefault(job, attempt)._replace(rescore=attempt.rescore)
                assert first == attempt, "a Job's name was used twice"
        self._check_retries(before.status, status)
        result = (status.state, status.reason, status.scores, status.runs)
        if status.final or scoring in self._results:
            assert self._results.setdefault(scoring, result) == result, "a final state changed"
        for run in status.runs:
            if run.phase == spec.phase and run.state.final:
                assert self._parent_jobs.setdefault(scoring, run.job) == run.job, "it has two parent results"
        assert status.final or status.previous or not spec.cancel, "a status was written that ignores a cancel"
        assert status.revision in (None, *self._server.objects[REVISIONS]), "it names a revision that is not stored"

    def _check_retries(self, before, after):
        """Checks that a Job is given up only if it was lost, and that one which never existed costs no attempt."""
        if before.rescore != after.rescore:
            return
        for old, new in zip(before.all_runs, after.all_runs, strict=False):
            job = self._server.objects[JOBS].get(old.job)
            assert old.prediction_pod in (None, new.prediction_pod), "a prediction was repeated"
            if new.prediction_pod != old.prediction_pod:
                assert old.job in self._existed, "scoring started with no prediction"
            elif new.attempt > old.attempt:
                assert old.job in self._existed, "a Job that was never created cost an attempt"
                assert not job or job.get("status", {}).get("failed"), "a healthy attempt was tried again"
            elif old.job and new.job != old.job:
                assert new.restarts == (old.restarts or 0) + 1, "an attempt got a second Job without a restart"
                assert self.crashes and not old.pod, "a Job that the operator knew of was restarted"
                assert not job or old.job in self.late_jobs, "a Job that exists was restarted"
