"""Checks that the operator enforces schedules, quotas and the fair queue."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from podium.api.common import stamp
from podium.kube.resources import COMPETITIONS, JOBS, PHASES, SUBMISSIONS
from tests.cluster import release
from tests.cluster.kube import condition, until
from tests.cluster.scenario import ECHO, HOLD, board, sh

# Scoring that runs the submitted answer as a script, so that a test can make single Submissions block.
SCRIPTED = sh(". $input/res/answer")


def scoring(score):
    """Returns a script for SCRIPTED that gives this score."""
    return f"echo score: {score} >$PODIUM_OUTPUT/scores.txt"


def holding(score=1):
    """Returns a script for SCRIPTED that blocks until it is released, and then gives this score."""
    return f"{HOLD}; {scoring(score)}"


def from_now(seconds):
    return stamp(datetime.now(UTC) + timedelta(seconds=seconds))


def decided(scenario, name):
    """Waits until the Submission is admitted or rejected, and returns its state."""
    return scenario.wait(name, lambda status: status.get("state") not in (None, "Pending"))["state"]


def phase_becomes(scenario, state, name="main"):
    return scenario.wait(name, lambda status: status.get("state") == state, PHASES)


def test_a_phase_opens_closes_and_settles_by_itself(scenario):
    def wait_until_shown(state):
        status = phase_becomes(scenario, state)
        heading, row = scenario.kubectl("get", "phase", "main").stdout.splitlines()
        assert row[heading.index("STATE") :].startswith(state)
        return condition({"status": status}, "Open")["lastTransitionTime"]

    scenario.competition(maxConcurrentRuns=0)
    scenario.phase(startTime=(start := from_now(3600)), leaderboard=board("score"))
    wait_until_shown("Upcoming")
    early = scenario.submit()
    assert start in scenario.failure(early, "PhaseNotOpen", "Rejected")
    assert scenario.status(early)["nextSubmissionTime"] == start

    scenario.edit(PHASES, "main", startTime=(start := from_now(3)))
    assert wait_until_shown("Open") >= start
    in_time = scenario.submit()
    scenario.edit(PHASES, "main", endTime=(end := from_now(3)))
    assert wait_until_shown("Closed") >= end
    assert end in scenario.failure(scenario.submit(), "PhaseClosed", "Rejected")

    trial = scenario.submit("score: 9", test=True)
    scenario.edit(COMPETITIONS, "contest", maxConcurrentRuns=2)
    assert (scenario.scores(in_time), scenario.scores(trial)) == ({"score": 1}, {"score": 9})
    wait_until_shown("Settled")
    scenario.standings([in_time])


def test_a_quota_of_three_admits_three_of_twenty_simultaneous_submissions(scenario):
    scenario.competition(maxConcurrentRuns=0)
    scenario.phase(quota={"total": 3})
    scenario.readiness()
    with ThreadPoolExecutor(10) as pool:
        names = list(pool.map(lambda number: scenario.submit(name=f"burst-{number}"), range(20)))
    states = {name: decided(scenario, name) for name in names}
    assert Counter(states.values()) == {"Queued": 3, "Rejected": 17}
    assert decided(scenario, scenario.submit(participant="team-blue")) == "Queued"

    unstarted = next(name for name in names if states[name] == "Queued")
    scenario.edit(SUBMISSIONS, unstarted, cancel=True)
    scenario.failure(unstarted, "Cancelled", "Cancelled")
    assert decided(scenario, scenario.submit()) == "Queued"
    assert "quota of 3" in scenario.failure(scenario.submit(), "QuotaExceeded", "Rejected")


@pytest.mark.serial
def test_the_quota_holds_across_a_kill(scenario):
    scenario.competition(maxConcurrentRuns=0)
    scenario.phase(quota={"total": 3})
    first = scenario.submit()
    assert decided(scenario, first) == "Queued"
    process = release.process_id(release.leader())
    with ThreadPoolExecutor(10) as pool:
        burst = pool.map(lambda number: scenario.submit(name=f"burst-{number}"), range(16))
        release.send_signal("KILL", process)
        names = [first, *burst, *(scenario.submit() for _ in range(3))]
    assert Counter(decided(scenario, name) for name in names) == {"Queued": 3, "Rejected": 17}


def test_an_upload_over_the_size_limit_is_rejected_and_costs_no_quota(scenario, tmp_path):
    scenario.competition(maxConcurrentRuns=0)
    scenario.phase("roomy")
    scenario.phase(maxSubmissionSize="1Ki", quota={"total": 1, "countFailed": True})
    (tmp_path / "answer").write_text("score: 1" + "\n" * 2000)
    uploaded = json.loads(
        scenario.podium("submit", "roomy", tmp_path / "answer", "--participant", "x", "-o", "json").stdout
    )
    scenario.edit(SUBMISSIONS, uploaded["metadata"]["name"], cancel=True)
    scenario.finished(uploaded["metadata"]["name"])
    scenario.edit(COMPETITIONS, "contest", maxConcurrentRuns=1)

    assert "limit" in scenario.failure(scenario.submit(source=uploaded["spec"]["source"]), "TooLarge", "Rejected")
    assert scenario.scores(scenario.submit()) == {"score": 1}


def test_after_fifty_from_one_participant_the_next_slot_goes_to_another(scenario):
    scenario.competition(maxConcurrentRuns=1)
    scenario.phase(scoring=SCRIPTED)
    first = scenario.submit(holding())
    scenario.running(first)
    waiting = [*(scenario.submit(holding()) for _ in range(49)), scenario.submit(holding(), participant="team-blue")]
    assert {decided(scenario, name) for name in waiting} == {"Queued"}

    scenario.release(first)
    until(lambda: len(scenario.list(JOBS)) > 1, "the next Job")
    scenario.edit(COMPETITIONS, "contest", maxConcurrentRuns=0)
    assert {job["metadata"]["labels"]["podium.dev/submission"] for job in scenario.list(JOBS)} == {first, waiting[-1]}


def test_a_run_with_no_gpu_says_why_and_gives_up_but_not_while_it_is_suspended(contest):
    label = {"kueue.x-k8s.io/queue-name": "gpus"}
    contest.phase(
        scoring=ECHO | {"resources": {"limits": {"nvidia.com/gpu": 1}}},
        pod={"startTimeoutSeconds": 20, "labels": label},
        quota={"total": 2, "countFailed": True},
    )
    suspended = contest.submit()
    job = until(lambda: contest.jobs(suspended), "its Job")[0]
    contest.edit(JOBS, job["metadata"]["name"], suspend=True)
    assert label.items() <= job["metadata"]["labels"].items()
    assert label.items() <= job["spec"]["template"]["metadata"]["labels"].items()
    contest.wait(suspended, lambda status: status["reason"] == "Suspended")

    # This one starts later, so once it has timed out, the first is past the same limit.
    stuck = contest.submit()
    contest.wait(stuck, lambda status: status.get("state") == "Running" and "nvidia.com/gpu" in status["message"])
    message = contest.failure(stuck, "Unschedulable")
    assert "did not start in 20 s" in message and "nvidia.com/gpu" in message
    until(lambda: not contest.pods(stuck), "its pod to go")
    assert contest.status(suspended)["state"] == "Queued"

    contest.edit(JOBS, job["metadata"]["name"], suspend=False)
    (run,) = contest.wait(suspended, lambda status: status["state"] != "Queued")["runs"]
    assert (run["state"], run["attempt"]) == ("Pending", 1)
    assert run["startTime"] >= contest.status(stuck)["endTime"]
    assert decided(contest, contest.submit()) != "Rejected"  # the platform's fault cost no quota


@pytest.mark.serial
def test_the_chart_limits_runs_over_all_competitions_and_has_finished_jobs_deleted(contest, values):
    release.install(values | {"maxConcurrentRuns": 1, "runs": values.get("runs", {}) | {"jobRetentionSeconds": 3}})
    contest.competition("other")
    contest.phase(scoring=SCRIPTED)
    contest.phase("elsewhere", "other", scoring=SCRIPTED)
    first = contest.submit(holding())
    contest.running(first)
    second = contest.submit(scoring(2), participant="team-blue")
    third = contest.submit(holding(3), "elsewhere")
    assert [decided(contest, name) for name in (second, third)] == ["Queued"] * 2

    contest.release(first)
    contest.running(third)
    until(lambda: not contest.jobs(first) and not contest.pods(first), "the finished Job to go")
    assert contest.scores(first) == {"score": 1}
    assert contest.status(second)["state"] == "Queued"
    contest.release(third)
    assert contest.scores(second) == {"score": 2}
