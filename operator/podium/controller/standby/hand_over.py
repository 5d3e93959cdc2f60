"""Gives standby pods to a Submission's runs: first in its status, then to their referees, and last in their labels."""

from collections.abc import Awaitable, Collection, Iterator
from contextlib import contextmanager

from podium.api.revision import Revision
from podium.api.submission import Submission
from podium.contract import labels
from podium.contract.objects import Json
from podium.controller.context import Context
from podium.controller.standby.pod import StandbyPod
from podium.controller.work_queue import WorkItem
from podium.kube.resources import JOBS, PODS
from podium.kube.store import key_of
from podium.rules import lifecycle
from podium.rules.standby import shape_for
from podium.workloads.runs import assignment


class HandOver:
    """The part of a Submission's reconcile that deals with standby pods."""

    def __init__(self, context: Context) -> None:
        self._pool, self._cache, self._writer = context.standby, context.cache, context.writer

    @contextmanager
    def reserving(
        self, item: WorkItem, submission: Submission, revision: Revision | None, new_jobs: Collection[str]
    ) -> Iterator[Submission]:
        """Yields the Submission with standby pods in place of new Jobs. They start once the caller has stored it.

        If that fails, they are thrown away: the write may still arrive, and no two Submissions may name one pod.
        """
        phase = submission.namespace, submission.spec.phase
        if not revision or not self._pool.is_kept_for(phase):
            yield submission
            return
        reserved: dict[str, StandbyPod] = {}
        try:
            runs = []
            for run in submission.status.runs:
                shape = shape_for(submission, revision, run) if run.job in new_jobs and run.holds_slot else None
                if shape and (pod := self._pool.reserve(phase, shape, item)):
                    reserved[run.phase] = pod
                    run = run.model_copy(update={"job": pod.key[1], "standby": True})
                runs.append(run)
            yield (submission := lifecycle.changed(submission, runs=runs))
            for name, pod in reserved.items():
                pod.give(assignment(submission, revision, name))
        except BaseException:
            for pod in reserved.values():
                pod.close()
            raise

    def adoptions(self, submission: Submission) -> Iterator[Awaitable[None]]:
        """Yields the writes that make its standby Jobs and pods its own, like any other."""
        own: Json = {"labels": {labels.SUBMISSION: submission.name}}
        owned = own | {"ownerReferences": [submission.reference() | {"controller": True}]}
        for run in submission.status.runs:
            if run.job and run.standby and run.holds_slot:
                workload = self._cache.workload((submission.namespace, run.job))
                objects = [(JOBS, workload.job, owned), *((PODS, pod, own) for pod in workload.pods)]
                for resource, raw, metadata in objects:
                    if raw and labels.SUBMISSION not in raw["metadata"]["labels"]:
                        yield self._writer.patch(resource, key_of(raw), {"metadata": metadata})
