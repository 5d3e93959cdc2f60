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

OUTAGE = (requests.RequestException, Refused, ValueError)
CHILDREN = "ab"
PARTICIPANTS = 20


def persistently(action):
    def attempt():
        with suppress(*OUTAGE):
            return [action()]

    return until(attempt, "the API server")[0]


class Witness:
    """Watches all along, and remembers every state that it was shown."""

    def __init__(self, namespace):
        self.job_uids = defaultdict(set)  # by name
        self.attempt_jobs = defaultdict(set)  # by (submission, phase, attempt)
        self.parent_results = defaultdict(set)
        self.after_ending = defaultdict(set)  # each status that a Submission had from its first final one on
        self.statuses = {}
        self._versions = defaultdict(int)
        self.stopped = threading.Event()
        for resource, note in ((JOBS, self._note_job), (SUBMISSIONS, self._note_submission)):
            threading.Thread(target=self._watch, args=(resource.path(namespace), note), daemon=True).start()

    def _watch(self, path, note):
        while not self.stopped.is_set():
            with suppress(*OUTAGE):
                for event in kube.watch(path):
                    if event["type"] != "ERROR":
                        note(event["object"])
            self.stopped.wait(0.5)

    def _note_job(self, job):
        self.job_uids[job["metadata"]["name"]].add(job["metadata"]["uid"])

    def _note_submission(self, submission):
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


class Saboteur:
    def __init__(self, scenario, chance):
        self._arena, self._chance = scenario, chance

    def kill_operator(self):
        leader = release.leader()
        process = release.process_id(leader)
        if self._chance.random() < 0.5:
            release.send_signal("KILL", process)
        # The pod goes too, or the kubelet's back-off would grow to minutes.
        kube.request("DELETE", PODS.path(release.NAMESPACE, leader), {"gracePeriodSeconds": 0})

    def kill_api_server(self):
        # The node has a PID namespace of its own, which holds nothing but the test cluster.
        process = kube.run(ROOT / "hack/cluster", "exec", "pgrep", "-x", "kube-apiserver").stdout.split()[0]
        release.send_signal("KILL", process)

    def evict_pod(self):
        metadata = {"name": self._victim()["metadata"]["name"]}
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
        kube.request("POST", PODS.path(self._arena.namespace, metadata["name"], "eviction"), eviction)

    def delete_pod(self):
        options = self._chance.choice([{}, {"gracePeriodSeconds": 0}])
        kube.request("DELETE", PODS.path(self._arena.namespace, self._victim()["metadata"]["name"]), options)

    def delete_job(self):
        self._arena.delete(JOBS, self._victim()["metadata"]["labels"]["batch.kubernetes.io/job-name"])

    def _victim(self):
        going = "status.phase!=Succeeded,status.phase!=Failed"
        pods = kube.request("GET", PODS.path(self._arena.namespace), fieldSelector=going)["items"]
        if not pods:
            raise LookupError
        return self._chance.choice(pods)


def plan_faults(chance, count):
    """Each fault, with the number of ended Submissions at which it strikes."""
    shares = {"kill_api_server": 100, "kill_operator": 35, "evict_pod": 10, "delete_pod": 10, "delete_job": 10}
    kinds = [kind for kind, every in shares.items() for _ in range(max(1, count // every))]
    return sorted((chance.randrange(count * 3 // 4), kind) for kind in kinds)


def offline_board(answers):
    best = {}
    for name, (participant, points) in sorted(answers.items()):
        if sum(points) > best.get(participant, (-1, ""))[0]:
            best[participant] = sum(points), name
    order = sorted(best.values(), key=lambda entry: (-entry[0], entry[1]))
    return [(1 + sum(other > total for other, _ in order), name, total) for total, name in order]


def play(scenario, seed, count, tell=print):
    chance = random.Random(seed)
    scenario.competition()
    for name in CHILDREN:
        child(scenario, name)
    scenario.phase(children=[{"phase": name} for name in CHILDREN], scoring=SUM, leaderboard=board("total"))
    scenario.readiness()
    witness, saboteur, began = Witness(scenario.namespace), Saboteur(scenario, chance), time.monotonic()
    answers, struck = {}, Counter()
    for _ in range(count):
        participant, points = f"team-{chance.randrange(PARTICIPANTS)}", [chance.randrange(50) for _ in CHILDREN]
        text = "".join(f"{name} {number}\n" for name, number in zip(CHILDREN, points, strict=True))
        answers[scenario.submit(text, participant=participant)] = participant, points

    def ended(at_least):
        until(lambda: len(witness.after_ending) >= at_least, lambda: f"{at_least} to end", timeout=900)

    try:
        for moment, kind in plan_faults(chance, count):
            ended(moment)
            time.sleep(chance.random())  # not a wait: it moves the fault within a run's life
            with suppress(LookupError):  # nothing was running
                persistently(getattr(saboteur, kind))
                struck[kind] += 1
                tell(f"{len(witness.after_ending)}/{count} ended: {kind}")
        ended(count)
        expected = offline_board(answers)
        persistently(lambda: scenario.standings([name for _, name, _ in expected]))
        rows = persistently(lambda: scenario.status("main", PHASES)["leaderboard"])
    finally:
        witness.stopped.set()

    for name, (_, points) in answers.items():
        status = witness.statuses[name]
        assert (status["state"], status.get("scores")) == ("Succeeded", {"folders": 2, "total": sum(points)}), status
        assert len(witness.after_ending[name]) == 1, f"{name} changed after it ended: {witness.after_ending[name]}"
        assert len(witness.parent_results[name]) == 1, f"{name} has parent results {witness.parent_results[name]}"
    assert {key: jobs for key, jobs in witness.attempt_jobs.items() if len(jobs) > 1} == {}
    assert {name: uids for name, uids in witness.job_uids.items() if len(uids) > 1} == {}
    assert [(row["rank"], row["submission"], row["scores"]["total"]) for row in rows] == expected
    retries = sum(run["attempt"] - 1 for status in witness.statuses.values() for run in status["runs"])
    seconds = round(time.monotonic() - began)
    return {
        "seed": seed,
        "submissions": count,
        **struck,
        "jobs": len(witness.job_uids),
        "retries": retries,
        "seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--submissions", type=int, default=200)
    arguments = parser.parse_args()
    stage = Scenario("chaos")
    print("Passed:", json.dumps(play(stage, arguments.seed, arguments.submissions)))
    stage.close()  # after a failure it stays, to be looked at
