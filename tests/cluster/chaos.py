"""Scores fan-out Submissions while the operator, the API server, pods and Jobs are killed at seeded moments."""

import argparse
import json
import random
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress

import requests

from podium.kube.resources import JOBS, PHASES, PODS, SUBMISSIONS
from tests.cluster import kube, release
from tests.cluster.kube import Refused, until
from tests.cluster.scenario import FINAL, ROOT, Scenario, board
from tests.cluster.test_fan_out import SUM, child

OUTAGE_ERRORS = (requests.RequestException, Refused, ValueError)
CHILDREN = "ab"
PARTICIPANTS = 20


def retry_during_outage(action):
    """Calls `action` until the API server lets it succeed, and returns its result."""

    def attempt():
        with suppress(*OUTAGE_ERRORS):
            return [action()]

    return until(attempt, "the API server")[0]


class HistoryRecorder:
    """Watches a namespace's Jobs and Submissions in the background, and records each state that they go through."""

    def __init__(self, namespace):
        self.job_uids = defaultdict(set)  # by name
        self.attempt_jobs = defaultdict(set)  # by (submission, phase, attempt)
        self.parent_results = defaultdict(set)
        self.after_ending = defaultdict(set)  # each status that a Submission had from its first final one on
        self.statuses = {}
        self._versions = defaultdict(int)
        self.stopped = threading.Event()
        for resource, record in ((JOBS, self._record_job), (SUBMISSIONS, self._record_submission)):
            threading.Thread(target=self._watch, args=(resource.path(namespace), record), daemon=True).start()

    def _watch(self, path, record):
        while not self.stopped.is_set():
            with suppress(*OUTAGE_ERRORS):
                for event in kube.watch(path):
                    if event["type"] != "ERROR":
                        record(event["object"])
            self.stopped.wait(0.5)

    def _record_job(self, job):
        self.job_uids[job["metadata"]["name"]].add(job["metadata"]["uid"])

    def _record_submission(self, submission):
        name, status = submission["metadata"]["name"], submission.get("status", {})
        if (version := int(submission["metadata"]["resourceVersion"])) < self._versions[name]:
            return
        self._versions[name], self.statuses[name] = version, status
        if status.get("state") in FINAL or name in self.after_ending:
            self.after_ending[name].add(json.dumps(status, sort_keys=True))
        for run in status.get("runs", []):
            if "job" in run:
                self.attempt_jobs[name, run["phase"], run["attempt"]].add(run["job"])
            if run["phase"] == "main" and run["state"] in FINAL:
                self.parent_results[name].add((run["job"], run["endTime"]))


class FaultInjector:
    """Injects faults into the cluster. Each public method is one kind of fault."""

    def __init__(self, scenario, rng):
        self._scenario, self._rng = scenario, rng

    def kill_operator(self):
        leader = release.leader()
        process = release.process_id(leader)
        if self._rng.random() < 0.5:
            release.send_signal("KILL", process)
        # Delete the pod too, or the kubelet's restart back-off would grow to minutes.
        kube.request("DELETE", PODS.path(release.NAMESPACE, leader), {"gracePeriodSeconds": 0})

    def kill_api_server(self):
        # The node has a PID namespace of its own, which holds nothing but the test cluster.
        process = kube.run(ROOT / "hack/cluster", "exec", "pgrep", "-x", "kube-apiserver").stdout.split()[0]
        release.send_signal("KILL", process)

    def evict_pod(self):
        metadata = {"name": self._random_pod()["metadata"]["name"]}
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
        kube.request("POST", PODS.path(self._scenario.namespace, metadata["name"], "eviction"), eviction)

    def delete_pod(self):
        options = self._rng.choice([{}, {"gracePeriodSeconds": 0}])
        kube.request("DELETE", PODS.path(self._scenario.namespace, self._random_pod()["metadata"]["name"]), options)

    def delete_job(self):
        self._scenario.delete(JOBS, self._random_pod()["metadata"]["labels"]["batch.kubernetes.io/job-name"])

    def _random_pod(self):
        unfinished = "status.phase!=Succeeded,status.phase!=Failed"
        pods = kube.request("GET", PODS.path(self._scenario.namespace), fieldSelector=unfinished)["items"]
        if not pods:
            raise LookupError
        return self._rng.choice(pods)


def plan_faults(rng, count):
    """Returns the faults in order, each as the number of Submissions that end before it and the fault's name."""
    submissions_per_fault = {
        "kill_api_server": 100,
        "kill_operator": 35,
        "evict_pod": 10,
        "delete_pod": 10,
        "delete_job": 10,
    }
    kinds = [kind for kind, every in submissions_per_fault.items() for _ in range(max(1, count // every))]
    return sorted((rng.randrange(count * 3 // 4), kind) for kind in kinds)


def offline_board(answers):
    """Computes the expected leaderboard without Podium's code, as rows of rank, Submission and total."""
    best = {}
    for name, (participant, points) in sorted(answers.items()):
        if sum(points) > best.get(participant, (-1, ""))[0]:
            best[participant] = sum(points), name
    order = sorted(best.values(), key=lambda entry: (-entry[0], entry[1]))
    return [(1 + sum(other > total for other, _ in order), name, total) for total, name in order]


def run_chaos(scenario, seed, count, log=print):
    """Scores `count` Submissions under faults, checks the results, and returns the run's figures."""
    rng = random.Random(seed)
    scenario.competition()
    for name in CHILDREN:
        child(scenario, name)
    scenario.phase(children=[{"phase": name} for name in CHILDREN], scoring=SUM, leaderboard=board("total"))
    scenario.readiness()
    history, injector, began = HistoryRecorder(scenario.namespace), FaultInjector(scenario, rng), time.monotonic()
    answers, injected = {}, Counter()
    for _ in range(count):
        participant, points = f"team-{rng.randrange(PARTICIPANTS)}", [rng.randrange(50) for _ in CHILDREN]
        text = "".join(f"{name} {number}\n" for name, number in zip(CHILDREN, points, strict=True))
        answers[scenario.submit(text, participant=participant)] = participant, points

    def wait_until_ended(at_least):
        until(lambda: len(history.after_ending) >= at_least, lambda: f"{at_least} to end", timeout=900)

    try:
        for ended_count, kind in plan_faults(rng, count):
            wait_until_ended(ended_count)
            time.sleep(rng.random())  # varies the point in a run at which the fault comes
            with suppress(LookupError):  # nothing was running
                retry_during_outage(getattr(injector, kind))
                injected[kind] += 1
                log(f"{len(history.after_ending)}/{count} ended: {kind}")
        wait_until_ended(count)
        expected = offline_board(answers)
        retry_during_outage(lambda: scenario.standings([name for _, name, _ in expected]))
        rows = retry_during_outage(lambda: scenario.status("main", PHASES)["leaderboard"])
    finally:
        history.stopped.set()

    for name, (_, points) in answers.items():
        status = history.statuses[name]
        assert (status["state"], status.get("scores")) == ("Succeeded", {"folders": 2, "total": sum(points)}), status
        assert len(history.after_ending[name]) == 1, f"{name} changed after it ended: {history.after_ending[name]}"
        assert len(history.parent_results[name]) == 1, f"{name} has parent results {history.parent_results[name]}"
    assert {key: jobs for key, jobs in history.attempt_jobs.items() if len(jobs) > 1} == {}
    assert {name: uids for name, uids in history.job_uids.items() if len(uids) > 1} == {}
    assert [(row["rank"], row["submission"], row["scores"]["total"]) for row in rows] == expected
    retries = sum(run["attempt"] - 1 for status in history.statuses.values() for run in status["runs"])
    seconds = round(time.monotonic() - began)
    return {
        "seed": seed,
        "submissions": count,
        **injected,
        "jobs": len(history.job_uids),
        "retries": retries,
        "seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--submissions", type=int, default=200)
    arguments = parser.parse_args()
    chaos_scenario = Scenario("chaos")
    print("Passed:", json.dumps(run_chaos(chaos_scenario, arguments.seed, arguments.submissions)))
    chaos_scenario.close()  # not reached after a failure, so the namespace can be inspected
