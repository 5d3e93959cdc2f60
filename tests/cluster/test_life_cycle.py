"""Checks that Submissions can be cancelled, deleted, rescored, excluded and migrated."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest

from podium.api.common import stamp
from podium.kube.resources import CONFIG_MAPS, JOBS, PHASES, REVISIONS, SUBMISSIONS
from tests.cluster import release
from tests.cluster.kube import condition, until
from tests.cluster.scenario import HOLD, RUN_SUBMISSION, board, sh
from tests.cluster.test_rules import SCRIPTED, decided, from_now, holding, phase_becomes, scoring

PAST = "2020-01-01T00:00:00Z"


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
def test_operator_downtime_makes_nobody_late_and_migrates_nobody_twice(contest):
    def migrated():
        copies = [submission for submission in contest.list(SUBMISSIONS) if submission["spec"]["phase"] == "final"]
        return sorted((submission["spec"]["migratedFrom"], submission["metadata"]["name"]) for submission in copies)

    def wait_for_migration(**expected):
        contest.wait("final", lambda status: expected.items() <= status.get("migration", {}).items(), PHASES)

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
    wait_for_migration(migrated=1, waiting=1, complete=False)
    ((origin, red),) = migrated()
    assert (origin, contest.scores(red)) == (best, {"score": 5, "data": 2})

    with release.stopped():
        contest.release(slow)
        # As if the operator had died between making a Submission and recording that it had.
        contest.edit_status(PHASES, "final", migration={"migrated": 0, "participants": []})
        in_time = contest.submit(phase="deadline")
        created_at = datetime.fromisoformat(contest.get(SUBMISSIONS, in_time)["metadata"]["creationTimestamp"])
        end = created_at + timedelta(seconds=1)
        contest.edit(PHASES, "deadline", endTime=stamp(end))
        until(lambda: datetime.now(UTC) > end, "the deadline")
        late = contest.submit(phase="deadline")
        assert contest.status(in_time) == {}

    assert contest.scores(in_time) == {"score": 1}
    contest.failure(late, "PhaseClosed", "Rejected")
    phase_becomes(contest, "Settled", "deadline")
    wait_for_migration(migrated=2, waiting=0, complete=True)
    (kept, (origin, blue)) = migrated()
    assert (kept, origin) == ((best, red), slow)
    contest.release(blue)
    assert contest.scores(blue) == {"score": 7, "data": 2}
    contest.standings([blue, red], "final")


@pytest.mark.long
def test_a_run_records_what_it_read_and_a_rescore_reuses_only_fresh_predictions(contest, web):
    def digest(name, text):
        listing = f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n"
        return hashlib.sha256(listing.encode()).hexdigest()[:16]

    def rescored(number, config_map, text):
        contest.kubectl("patch", "configmap", config_map, "-p", json.dumps({"data": {"run.sh": text}}))
        contest.edit(SUBMISSIONS, name, rescore=number)
        contest.wait(name, lambda status: status.get("rescore") == number)
        return contest.scores(name), contest.status(name)["runs"][0]

    def program(config_map, text):
        contest.create(CONFIG_MAPS, config_map, data={"run.sh": text})
        return {"source": {"configMap": {"name": config_map}}, "command": ["sh", "run.sh"]}

    predict = "echo score: {} >$PODIUM_OUTPUT/answer"
    score = "tr {} <$PODIUM_PREDICTIONS/answer >$PODIUM_OUTPUT/scores.txt"
    (web.folder / "truth").write_text("1")
    contest.phase(
        ingestion=program("ingestion", predict.format(1)),
        scoring=program("scoring", score.format("x x")),
        referenceData={"url": f"{web.url}/truth"},
    )
    name = contest.submit()
    (first,) = contest.finished(name)["runs"]
    assert first["digests"] == {
        "ingestion": digest("run.sh", predict.format(1)),
        "scoring": digest("run.sh", score.format("x x")),
        "reference-data": hashlib.sha256(b"1").hexdigest()[:16],
    }

    scores, run = rescored(1, "scoring", score.format("1 2"))
    assert (scores, run["predictions"]) == ({"score": 2}, first["predictions"])
    assert run["digests"] == first["digests"] | {"scoring": digest("run.sh", score.format("1 2"))}

    # The change inside the ConfigMap must be noticed even when the spec changes at the same time.
    generation = contest.edit(PHASES, "main", scoring={"timeLimitSeconds": 99})["metadata"]["generation"]
    contest.wait("main", lambda status: status["observedGeneration"] == generation, PHASES)
    scores, run = rescored(2, "ingestion", predict.format(5))
    assert (scores, run["digests"]["ingestion"]) == ({"score": 5}, digest("run.sh", predict.format(5)))

    scored_revision = contest.status(name)["scoredRevision"]
    until(
        lambda: [revision["metadata"]["name"] for revision in contest.list(REVISIONS)] == [scored_revision],
        "the old revision to go",
    )


def test_when_the_deadline_moves_every_team_is_migrated_again(contest):
    def close_and_migrate():
        end = stamp(datetime.now(UTC))
        contest.edit(PHASES, "dev", endTime=end)
        contest.edit(PHASES, "final", startTime=end)
        contest.wait("final", lambda status: status.get("migration", {}).get("cutoff", "") >= end, PHASES)

    def extend():
        contest.edit(PHASES, "final", startTime=(later := from_now(3600)))
        contest.edit(PHASES, "dev", endTime=later)
        phase_becomes(contest, "Open", "dev")

    def final_board(expected):
        def standing(status):
            return [(row["participant"], row["scores"]["score"]) for row in status["leaderboard"]]

        contest.wait("final", lambda status: standing(status) == expected, PHASES)

    def copies():
        return {
            submission["spec"]["migratedFrom"]: submission
            for submission in contest.list(SUBMISSIONS)
            if "migratedFrom" in submission["spec"]
        }

    contest.phase("dev", startTime=PAST, leaderboard=board("score"))
    # The best on the earlier data need not be the best on the final data.
    reversing = sh("sed 's/: /: -/' $input/res/answer >$output/scores.txt")
    contest.phase(
        "final", startTime=from_now(3600), migrateFrom={"phase": "dev"}, scoring=reversing, leaderboard=board("score")
    )
    warning = until(lambda: condition(contest.get(PHASES, "final"), "MigratesAfterClose"), "the warning")
    assert (warning["status"], "dev never closes" in warning["message"]) == ("False", True)
    red, blue = contest.submit("score: 1", "dev"), contest.submit("score: 2", "dev", "team-blue")
    contest.standings([blue, red], "dev")
    close_and_migrate()
    final_board([("team-red", -1), ("team-blue", -2)])
    assert condition(contest.get(PHASES, "final"), "MigratesAfterClose")["status"] == "True"

    extend()
    better, green = contest.submit("score: 5", "dev"), contest.submit("score: 3", "dev", "team-green")
    contest.standings([better, green, blue], "dev")
    close_and_migrate()
    final_board([("team-blue", -2), ("team-green", -3), ("team-red", -5)])
    assert "The deadline moved" in copies()[red]["spec"]["excluded"]["reason"]

    extend()
    contest.wait("final", lambda status: "migration" not in status, PHASES)
    for name in (better, green):
        contest.edit(SUBMISSIONS, name, excluded={"reason": "It used the test labels."})
    close_and_migrate()
    final_board([("team-red", -1), ("team-blue", -2)])
    assert (len(contest.list(SUBMISSIONS)), set(copies())) == (8, {red, blue, better, green})
