"""Scores fan-out Submissions while the operator, the API server, nodes, pods and Jobs are killed at seeded moments."""

import argparse
import json
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import requests

from podium.kube.resources import JOBS, PHASES, PODS, SUBMISSIONS
from tests.cluster import kube, nodes, release
from tests.cluster.kube import Refused, until
from tests.cluster.node_faults import NODE_FAULTS, RETRY_SECONDS, NodeFaultInjector
from tests.cluster.scenario import FINAL, Scenario, board
from tests.cluster.standby import count as count_standby
from tests.cluster.test_fan_out import SUM, child

OUTAGE_ERRORS = (requests.RequestException, Refused, ValueError)
CHILDREN = "ab"
PARTICIPANTS = 20
RUN_FAULTS = ("evict_pod", "delete_pod", "delete_job")
AT_A_TIME = 3
SLOTS = 14  # the runs on a lost node keep theirs for a while, and the other nodes should have work meanwhile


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
                self.attempt_jobs[name, run["phase"], run["attempt"], run.get("restarts", 0)].add(run["job"])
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
        node = nodes.names()[0]
        # The node has a PID namespace of its own, which holds nothing but the test cluster.
        release.send_signal("KILL", (node, nodes.run(node, "pgrep", "-x", "kube-apiserver").stdout.split()[0]))
        until(lambda: kube.run("kubectl", "get", "--raw", "/readyz", check=False).returncode == 0, "the API server")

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


def plan_faults(rng, count, with_nodes):
    """Returns the faults in order, each as the number of Submissions that end before it and the fault's name."""
    submissions_per_fault = {
        "kill_api_server": 100,
        "kill_operator": 35,
        "evict_pod": 10,
        "delete_pod": 10,
        "delete_job": 10,
    }
    kinds = [kind for kind, every in submissions_per_fault.items() for _ in range(max(1, count // every))]
    faults = [(rng.randrange(count * 3 // 4), kind) for kind in kinds]
    if with_nodes:
        # One early in each of the first three quarters, since each takes about a quarter of the time.
        order = rng.sample(sorted(NODE_FAULTS), len(NODE_FAULTS))
        faults += [(int((quarter + rng.random() / 3) * count / 4), kind) for quarter, kind in enumerate(order)]
    return sorted(faults)


def offline_board(answers):
    """Computes the expected leaderboard without Podium's code, as rows of rank, Submission and total."""
    best = {}
    for name, (participant, points) in sorted(answers.items()):
        if sum(points) > best.get(participant, (-1, ""))[0]:
            best[participant] = sum(points), name
    order = sorted(best.values(), key=lambda entry: (-entry[0], entry[1]))
    return [(1 + sum(other > total for other, _ in order), name, total) for total, name in order]


def run_chaos(scenario, seed, count, node_scenario=None, log=print, standby=0):
    """Scores `count` Submissions under faults, checks the results, and returns the run's figures.

    With `node_scenario`, a second namespace for the runs that time them, there are node faults too.
    With `standby`, the Submissions come a few at a time: a full queue would leave no slot for a standby pod.
    """
    rng = random.Random(seed)
    scenario.competition(storage={"accessMode": "ReadWriteMany"}, maxConcurrentRuns=SLOTS)
    for name in CHILDREN:
        child(scenario, name)
    children = [{"phase": name} for name in CHILDREN]
    scenario.phase(children=children, scoring=SUM, leaderboard=board("total"), standby=standby)
    scenario.readiness()
    node_injector = node_scenario and NodeFaultInjector(node_scenario, random.Random(rng.random()))
    history, began = HistoryRecorder(scenario.namespace), time.monotonic()
    answers, injected, node_faults = {}, Counter(), {}
    for number in range(count):
        answers[f"entry-{number:03}"] = f"team-{rng.randrange(PARTICIPANTS)}", [rng.randrange(50) for _ in CHILDREN]

    def submit(name):
        participant, points = answers[name]
        text = "".join(f"{child} {number}\n" for child, number in zip(CHILDREN, points, strict=True))
        if not scenario.get(SUBMISSIONS, name):  # an earlier request may have lost only its answer
            scenario.submit(text, participant=participant, name=name)

    def submit_in_turn():
        for number, name in enumerate(answers):
            wait_until_ended(number - AT_A_TIME + 1)
            # Most wait for a standby pod. The others arrive while the pods are still starting.
            if number % 4:
                until(has_ready_standby, "a standby pod", timeout=900)
            retry_during_outage(partial(submit, name))

    def has_ready_standby():
        assert not history.stopped.is_set(), "the run was stopped"
        with suppress(*OUTAGE_ERRORS):
            return count_standby(scenario, "pods", state="Ready")

    def wait_until_ended(at_least):
        def reached():
            assert not history.stopped.is_set(), "the run was stopped"
            return len(history.after_ending) >= at_least

        until(reached, f"{at_least} to end", timeout=900)

    def inject_in_turn(faults, own_rng):
        injector = FaultInjector(scenario, own_rng)
        for ended_count, kind in faults:
            wait_until_ended(ended_count)
            time.sleep(own_rng.random())  # varies the point in a run at which the fault comes
            if kind in NODE_FAULTS:
                log(f"{len(history.after_ending)}/{count} ended: {kind} begins")
                node_faults[kind] = node_injector.inject(kind)
                log(f"{len(history.after_ending)}/{count} ended: {kind} is over, {node_faults[kind]}")
                continue
            with suppress(LookupError):  # nothing was running
                retry_during_outage(getattr(injector, kind))
                injected[kind] += 1
                log(f"{len(history.after_ending)}/{count} ended: {kind}")

    # Faults in runs go on throughout. The others take turns, so that the time to a retry is that of one fault.
    plan = plan_faults(rng, count, with_nodes=bool(node_scenario))
    in_runs = [fault for fault in plan if fault[1] in RUN_FAULTS]
    others = [fault for fault in plan if fault[1] not in RUN_FAULTS]
    for name in () if standby else answers:
        submit(name)
    try:
        with ThreadPoolExecutor(2) as background:
            submitting = background.submit(submit_in_turn if standby else list)
            injecting = background.submit(inject_in_turn, in_runs, random.Random(rng.random()))
            try:
                inject_in_turn(others, random.Random(rng.random()))
                injecting.result()
                submitting.result()
            except BaseException:
                history.stopped.set()  # ends the background's wait
                raise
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
    assert max(Counter(job for jobs in history.attempt_jobs.values() for job in jobs).values()) == 1, "a Job ran twice"
    assert {name: uids for name, uids in history.job_uids.items() if len(uids) > 1} == {}
    assert [(row["rank"], row["submission"], row["scores"]["total"]) for row in rows] == expected
    assert all(fault["retried_after_seconds"] <= RETRY_SECONDS for fault in node_faults.values()), node_faults
    runs = [run for status in history.statuses.values() for run in status["runs"]]
    retries, in_standby = sum(run["attempt"] - 1 for run in runs), sum("standby" in run for run in runs)
    assert bool(in_standby) == bool(standby)
    seconds = round(time.monotonic() - began)
    return {
        "seed": seed,
        "submissions": count,
        **injected,
        **node_faults,
        "jobs": len(history.job_uids),
        "retries": retries,
        "restarts": sum(run.get("restarts", 0) for run in runs),
        "runs_in_standby_pods": in_standby,
        "seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--submissions", type=int, default=200)
    parser.add_argument("--standby", type=int, default=0)
    arguments = parser.parse_args()
    nodes.require_three()
    main, held = Scenario("chaos"), Scenario("chaos-nodes")
    print(
        "Passed:", json.dumps(run_chaos(main, arguments.seed, arguments.submissions, held, standby=arguments.standby))
    )
    # Not reached after a failure, so the namespaces can be inspected.
    main.close()
    held.close()
