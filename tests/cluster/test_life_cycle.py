"""Cancelling, deleting, rescoring, excluding and migrating."""

from datetime import UTC, datetime, timedelta

import pytest

from podium.api.common import stamp
from podium.kube.resources import JOBS, PHASES, SUBMISSIONS
from tests.cluster import release
from tests.cluster.kube import condition, until
from tests.cluster.scenario import HOLD, RUN_SUBMISSION, board, sh
from tests.cluster.test_rules import SCRIPTED, decided, from_now, holding, phase_becomes, scoring


def test_cancelling_or_deleting_stops_the_pod_and_frees_the_slot(scenario):
    scenario.competition(maxConcurrentRuns=1)
    scenario.phase(scoring=SCRIPTED, quota={"total": 1})
    cancelled = scenario.submit(f"echo so far; {holding()}")
    scenario.running(cancelled)
    deleted = scenario.submit(holding(), participant="team-blue")
    assert decided(scenario, deleted) == "Queued"
    until(lambda: "so far" in scenario.podium("logs", cancelled, check=False).stdout, "its first line")

    scenario.edit(SUBMISSIONS, cancelled, cancel=True)
    scenario.failure(cancelled, "Cancelled", "Cancelled")
    scenario.running(deleted)
    until(lambda: not scenario.jobs(cancelled) and not scenario.pods(cancelled), "the cancelled pod to go")
    assert "so far" in scenario.podium("logs", cancelled).stdout
    scenario.failure(scenario.submit(), "QuotaExceeded", "Rejected")

    last = scenario.submit(scoring(1), participant="team-green")
    assert decided(scenario, last) == "Queued"
    scenario.delete(SUBMISSIONS, deleted)
    assert scenario.scores(last) == {"score": 1}
    until(lambda: not scenario.jobs(deleted) and not scenario.pods(deleted), "the deleted one's pod to go")


def test_a_rescore_reuses_predictions_and_the_old_score_stands_until_there_is_a_new_one(contest):
    def rescore(number, **spec):
        generation = contest.edit(PHASES, "main", **spec)["metadata"]["generation"]
        contest.wait("main", lambda status: status["observedGeneration"] == generation, PHASES)
        contest.edit(SUBMISSIONS, name, rescore=number)
        contest.wait(name, lambda status: status.get("rescore") == number)

    def containers(status):
        job = contest.get(JOBS, status["runs"][0]["job"])
        return {container["name"] for container in job["spec"]["template"]["spec"]["containers"]}

    def board_shows(score):
        contest.wait("main", lambda status: [row["scores"] for row in status["leaderboard"]] == [score], PHASES)

    contest.phase(ingestion=RUN_SUBMISSION, leaderboard=board("score"))
    name = contest.submit(script="echo score: 1 >$PODIUM_OUTPUT/answer")
    first = contest.finished(name)
    board_shows({"score": 1})

    rescore(1, scoring=sh(f"{HOLD}; tr 1 2 <$input/res/answer >$output/scores.txt"))
    during = contest.running(name)
    assert containers(during) == {"referee", "scoring"}
    assert (during["scores"], during["scoredRevision"]) == ({"score": 1}, first["revision"])
    assert contest.status("main", PHASES)["leaderboard"][0]["scores"] == {"score": 1}
    contest.release(name)
    assert contest.scores(name) == {"score": 2}
    assert contest.status(name)["scoredRevision"] == during["revision"] != first["revision"]
    board_shows({"score": 2})

    rescore(2, scoring=sh("exit 1"))
    assert contest.scores(name) == {"score": 2}
    assert contest.status(name)["scoredRevision"] == during["revision"]
    failed = condition(contest.get(SUBMISSIONS, name), "Rescored")
    assert (failed["status"], failed["reason"]) == ("False", "ScoringFailed")
    board_shows({"score": 2})

    rescore(3, ingestion=sh("echo score: 3 >$output/answer"), scoring=sh("cp $input/res/answer $output/scores.txt"))
    assert contest.scores(name) == {"score": 3}


def test_exclusion_takes_an_entry_off_the_board_and_keeps_the_evidence(contest):
    contest.phase(scoring=SCRIPTED, leaderboard=board("score"))
    honest, suspect = contest.submit(scoring(1)), contest.submit(f"echo the evidence; {scoring(9)}")
    contest.scores(honest)
    contest.standings([suspect])
    contest.edit(SUBMISSIONS, suspect, excluded={"reason": "It used the test labels."})
    contest.standings([honest])
    assert contest.scores(suspect) == {"score": 9}
    assert "the evidence" in contest.podium("logs", suspect).stdout
    contest.edit(SUBMISSIONS, suspect, excluded=None)
    contest.standings([suspect])


@pytest.mark.serial
def test_downtime_makes_nobody_late_and_moves_nobody_twice(contest):
    def migrated():
        found = [one for one in contest.list(SUBMISSIONS) if one["spec"]["phase"] == "final"]
        return sorted((one["spec"]["migratedFrom"], one["metadata"]["name"]) for one in found)

    def migration(**wanted):
        contest.wait("final", lambda status: wanted.items() <= status.get("migration", {}).items(), PHASES)

    shared = {
        "scoring": sh(". $input/res/answer; cat $input/ref/truth >>$output/scores.txt"),
        "leaderboard": board("score"),
    }
    contest.phase("deadline")
    contest.phase(referenceData={"files": {"truth": "data: 1\n"}}, **shared)
    best, worse = contest.submit(scoring(5)), contest.submit(scoring(1))
    slow = contest.submit(holding(7), participant="team-blue")
    assert [contest.scores(name)["data"] for name in (best, worse)] == [1, 1]
    contest.running(slow)
    contest.phase(
        "final",
        startTime=from_now(2),
        migrateFrom={"phase": "main"},
        quota={"total": 0},
        referenceData={"files": {"truth": "data: 2\n"}},
        **shared,
    )
    migration(migrated=1, waiting=1, complete=False)
    ((origin, red),) = migrated()
    assert (origin, contest.scores(red)) == (best, {"score": 5, "data": 2})

    with release.stopped():
        contest.release(slow)
        # As if the operator had died between making a Submission and recording that it had.
        contest.edit_status(PHASES, "final", migration={"migrated": 0, "participants": []})
        in_time = contest.submit(phase="deadline")
        made = datetime.fromisoformat(contest.get(SUBMISSIONS, in_time)["metadata"]["creationTimestamp"])
        end = made + timedelta(seconds=1)
        contest.edit(PHASES, "deadline", endTime=stamp(end))
        until(lambda: datetime.now(UTC) > end, "the deadline")
        late = contest.submit(phase="deadline")
        assert contest.status(in_time) == {}

    assert contest.scores(in_time) == {"score": 1}
    contest.failure(late, "PhaseClosed", "Rejected")
    phase_becomes(contest, "Settled", "deadline")
    migration(migrated=2, waiting=0, complete=True)
    (kept, (origin, blue)) = migrated()
    assert (kept, origin) == ((best, red), slow)
    contest.release(blue)
    assert contest.scores(blue) == {"score": 7, "data": 2}
    contest.standings([blue, red], "final")
