"""Plays the Job controller, the kubelet and the programs: it gives Jobs their pods, and pods their results."""

import hashlib
import json
from collections import Counter

from podium.contract import labels, pod, staging
from podium.contract.plan import Plan
from podium.contract.report import PREDICTED, Report
from podium.contract.staging import StagingRequest, StagingResult
from podium.contract.views import Role
from podium.kube.resources import JOBS, PODS
from tests.unit import builders

# A Submission's answer is a number, or one of these.
CRASHES, DEAD_LINK = "crashes", "dead-link"


def child_points(answer, child, rescore, scorer_version):
    """Differs in every argument, so that a result from the wrong run shows."""
    return answer * {"a": 1, "b": 10}[child] + 100 * rescore + 10_000 * scorer_version


def digest_of(url):
    return hashlib.sha256(url.encode()).hexdigest()


class Pods:
    """Runs each Job as its real spec says. A parent reads the children's folders that its plan names."""

    def __init__(self, server, answers, attempts):
        self._server = server
        self._answers = answers  # by Submission
        self._attempts = attempts  # by Job
        self._volume = {}  # the points that each pod left there
        self._preemptions = Counter()  # by Job

    def unfinished_jobs(self):
        jobs = self._server.objects[JOBS]
        return [name for name, job in jobs.items() if not {"succeeded", "failed"} & job.get("status", {}).keys()]

    def suspended_jobs(self):
        return [name for name in self.unfinished_jobs() if self._server.objects[JOBS][name]["spec"].get("suspend")]

    def advance(self, job_name):
        """Moves the Job's pod on by one stage: pending, running, ended."""
        job, name = self._server.objects[JOBS][job_name], self._pod_name(job_name)
        if job["spec"].get("suspend"):
            return
        if not (existing := self._server.objects[PODS].get(name)):
            pod_labels = job["metadata"]["labels"] | {labels.JOB_NAME: job_name}
            metadata = {"name": name, "labels": pod_labels, "ownerReferences": [{"uid": job["metadata"]["uid"]}]}
            self._server.create(PODS, {"metadata": metadata, "spec": {}, "status": {"phase": "Pending"}})
        elif existing["status"]["phase"] == "Pending":
            self._set_status(name, {each["name"]: {"running": {}} for each in _containers(job)}, phase="Running")
        else:
            self._set_status(name, self._results(job, name), phase="Succeeded")
            self._server.patch(JOBS, job_name, {"status": {"succeeded": 1}})

    def evict(self, job_name):
        """Evicts the pod. Its referee still exits 0 with a report, of half-done work."""
        if (name := self._pod_name(job_name)) in self._server.objects[PODS]:
            self._volume[name] = -1
            containers = _reporting(Report("Scored", "Scored.", {"points": -1}))
            disrupted = [{"type": "DisruptionTarget", "status": "True"}]
            self._set_status(name, containers, phase="Failed", conditions=disrupted)
            self._server.patch(JOBS, job_name, {"status": {"failed": 1}})

    def suspend(self, job_name, time, lingers):
        """Plays a batch queue. The pod is deleted uncounted, and its referee reports on half-done work."""
        self._server.patch(JOBS, job_name, {"spec": {"suspend": True}})
        if (name := self._pod_name(job_name)) in self._server.objects[PODS]:
            self._volume[name] = -1
            self._server.patch(PODS, name, {"metadata": {"deletionTimestamp": time}})
            self._set_status(name, _reporting(Report("Scored", "Scored.", {"points": -1})), phase="Succeeded")
            if not lingers:
                self._server.delete(PODS, name)
        self._preemptions[job_name] += 1
        self._set_suspended(job_name, "True", time)

    def resume(self, job_name, time):
        self._server.patch(JOBS, job_name, {"spec": {"suspend": False}})
        self._set_suspended(job_name, "False", time)

    def _set_suspended(self, job_name, status, time):
        condition = {"type": "Suspended", "status": status, "lastTransitionTime": time}
        self._server.patch(JOBS, job_name, {"status": {"conditions": [condition]}})

    def delete_pod(self, job_name):
        if (name := self._pod_name(job_name)) in self._server.objects[PODS]:
            self._server.delete(PODS, name)
            self._server.patch(JOBS, job_name, {"status": {"failed": 1}})

    def _pod_name(self, job_name):
        return f"{job_name}-{self._server.objects[JOBS][job_name]['metadata']['uid']}-{self._preemptions[job_name]}"

    def _set_status(self, name, containers, **status):
        self._server.patch(PODS, name, {"status": builders.pod(containers, **status)["status"]})

    def _results(self, job, pod_name):
        attempt = self._attempts[job["metadata"]["name"]]
        answer, reporter = self._answers[attempt.submission], _containers(job)[0]
        variables = {variable["name"]: variable.get("value") for variable in reporter["env"]}
        if reporter["name"] == staging.CONTAINER:
            url = StagingRequest.loads(variables[staging.VARIABLE]).url
            fetched = StagingResult(sha256=digest_of(url), filename="answer.txt", size=1)
            result = StagingResult("DownloadFailed", "HTTP 404.") if answer == DEAD_LINK else fetched
            return {staging.CONTAINER: builders.exited(message=result.dumps())}
        plan = Plan.from_variables(variables)
        if not plan.scores:
            self._volume[pod_name] = answer
            return {pod.REFEREE: builders.exited(message=Report(PREDICTED, predictions_saved=True).dumps())}
        if answer == CRASHES:
            return _reporting(Report("ScoringFailed", "It crashed."))
        answer = self._volume[plan.reuse] if plan.phase == "b" else answer
        if plan.children:
            points = sum(self._volume[folder.rpartition("/")[2]] for folder in plan.children.values())
        else:
            assert not attempt.url or digest_of(attempt.url) in json.dumps(job), "it does not mount the download"
            points = child_points(answer, plan.phase, attempt.rescore, int(plan.programs[Role.SCORING].command[-1]))
        self._volume[pod_name] = points
        return _reporting(Report("Scored", "Scored.", {"points": points}))


def _containers(job):
    return job["spec"]["template"]["spec"]["containers"]


def _reporting(report):
    return {pod.REFEREE: builders.exited(message=report.dumps()), "scoring": builders.exited(message=pod.CHECKED_IN)}
