"""A whole competition, from opening day to its restore in another namespace."""

import json
from datetime import UTC, datetime

from podium.kube.resources import COMPETITIONS, CONFIG_MAPS, JOBS, PARTICIPANTS, PHASES, SUBMISSIONS
from tests.cluster.arena import board, python
from tests.cluster.kube import condition, until

PAST, FUTURE = "2020-01-01T00:00:00Z", "2099-01-01T00:00:00Z"


def scoring(bonus=0):
    """The submitted number, times the reference data's."""
    code = f"""
import sys
from pathlib import Path
given, output = map(Path, sys.argv[1:])
answer, factor = (int((given / name).read_text()) for name in ("res/answer", "ref/factor"))
print("marking", answer)
(output / "scores.txt").write_text("score: %d" % (answer * factor + {bonus}))
"""
    return python(code, command=["python", "main.py", "$input", "$output"])


def rows(arena, phase):
    return json.loads(arena.podium("leaderboard", phase, "-o", "json").stdout)


def ranking(arena, phase):
    return [(row["participant"], row["scores"]["score"]) for row in rows(arena, phase)]


def reaches(arena, phase, state):
    return arena.wait(phase, lambda status: status.get("state") == state, PHASES)


def play_development(arena, tmp_path):
    arena.failure(arena.submit("9", "dev", name="early"), "PhaseNotOpen", "Rejected")
    arena.edit(PHASES, "dev", startTime=PAST)
    reaches(arena, "dev", "Open")
    arena.readiness("dev")

    for name, answer in (("red-1", "5"), ("red-2", "2"), ("x-blue", "4"), ("y-green", "7"), ("z-green", "8")):
        team = next(colour for colour in ("red", "blue", "green") if colour in name)
        arena.submit(answer, "dev", f"team-{team}", name)
        arena.wait(name, lambda status: status.get("state") == "Queued")
    arena.failure(arena.submit("9", "dev", name="red-3"), "QuotaExceeded", "Rejected")
    queue = json.loads(arena.podium("queue", "contest", "-o", "json").stdout)
    assert [row["submission"] for row in queue] == ["red-1", "x-blue", "y-green", "red-2", "z-green"]
    assert [row["position"] for row in queue] == [1, 2, 3, 4, 5]
    arena.podium("cancel", "z-green")
    assert arena.finished("z-green")["state"] == "Cancelled"
    arena.edit(COMPETITIONS, "contest", maxConcurrentRuns=4)
    arena.standings(["y-green", "x-blue", "red-2"], "dev")

    answer = tmp_path / "answer"
    answer.write_text("9" * 2000)
    refused = arena.podium("submit", "dev", answer, "--participant", "team-blue", check=False)
    assert (refused.returncode, "limit of 1 KiB" in refused.stderr) == (1, True)
    answer.write_text("99")
    trial = arena.podium("submit", "dev", answer, "--participant", "team-red", "--name", "trial", "--test", "--wait")
    assert "score: 99" in trial.stdout

    arena.scores("red-1")
    arena.podium("choose", "red-2")
    arena.podium("choose", "red-1")
    arena.podium("exclude", "y-green", "--reason", "Under review")
    assert ranking(arena, "dev") == [("team-red", 5), ("team-blue", 4)]
    arena.podium("exclude", "y-green", "--undo")
    arena.standings(["y-green", "red-1", "x-blue"], "dev")


def play_final(arena):
    arena.podium("migrate", "final", "--from", "dev")
    arena.edit(PHASES, "dev", endTime=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    reaches(arena, "dev", "Settled")
    arena.edit(PHASES, "final", startTime=PAST)
    arena.standings(["team-green", "team-red", "team-blue"], "final", "participant")
    arena.edit(PHASES, "final", endTime=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    reaches(arena, "final", "Settled")
    assert ranking(arena, "final") == [("team-green", 70), ("team-red", 50), ("team-blue", 40)]


def test_a_season_is_played_exported_and_restored(elsewhere, arena, web, tmp_path):
    (web.folder / "factor").write_text("10\n")
    arena.create(CONFIG_MAPS, "truth", data={"factor": "1\n"})
    arena.competition(maxConcurrentRuns=0, leaderboard=board("score", entry="Chosen"), storage={"reclaim": "Delete"})
    common = {"startTime": FUTURE, "scoring": scoring()}
    arena.phase(
        "dev", referenceData={"configMap": {"name": "truth"}}, quota={"total": 2}, maxSubmissionSize="1Ki", **common
    )
    arena.phase("final", referenceData={"url": f"{web.url}/factor"}, quota={"total": 0}, **common)
    play_development(arena, tmp_path)
    play_final(arena)
    arena.podium("participant", "add", "contest", "team-red")
    (enrolled,) = arena.list(PARTICIPANTS)

    boards = {phase: rows(arena, phase) for phase in ("dev", "final")}
    winner = boards["final"][0]["submission"]
    logs = arena.podium("logs", winner).stdout
    assert "marking 7" in logs
    states = {each["metadata"]["name"]: each["status"]["state"] for each in arena.list(SUBMISSIONS)}
    saved = tmp_path / "saved"
    arena.podium("export", "contest", "-d", saved)
    assert {phase: json.loads((saved / f"boards/{phase}.json").read_text()) for phase in boards} == boards
    assert (saved / "boards/final.csv").read_text() == arena.podium("leaderboard", "final", "-o", "csv").stdout
    index = json.loads((saved / "index.json").read_text())
    assert len(index["sources"][0]["sha256"]) == 64
    assert "sha256:" in index["submissions"][winner]["runs"][0]["images"]["scoring"]
    assert "exists already" in arena.podium("restore", saved, check=False).stderr
    arena.kubectl("delete", "podium", "--all", "--wait=false")
    fetches = len(web.requests)

    elsewhere.podium("restore", saved)
    assert "already restored" in elsewhere.podium("restore", saved).stdout
    # As if it had been interrupted before its last step.
    elsewhere.kubectl("label", "competition", "contest", "podium.dev/restoring=true")
    elsewhere.delete(SUBMISSIONS, "red-1")
    assert elsewhere.podium("restore", saved).stdout == "contest restored\n"
    for phase, before in boards.items():
        elsewhere.readiness(phase)
        reaches(elsewhere, phase, "Settled")
        assert elsewhere.standings([row["submission"] for row in before], phase) == rows(elsewhere, phase) == before
    assert elsewhere.podium("logs", winner).stdout == logs
    assert [each["spec"] for each in elsewhere.list(PARTICIPANTS)] == [enrolled["spec"]]
    assert {each["metadata"]["name"]: each["status"]["state"] for each in elsewhere.list(SUBMISSIONS)} == states
    assert (elsewhere.list(JOBS), len(web.requests)) == ([], fetches)

    trial = elsewhere.status("trial")
    upload = elsewhere.get(SUBMISSIONS, "trial")["spec"]["source"]["upload"]
    elsewhere.delete(SUBMISSIONS, "trial")
    garbage = {trial["resultsFolder"], f"uploads/submissions/{upload}"}
    for options in (["--dry-run"], []):
        listed = elsewhere.podium("gc", "contest", "--older-than", "0", *options).stdout
        assert {line.split()[0] for line in listed.splitlines()} == garbage

    generation = elsewhere.edit(PHASES, "final", scoring=scoring(bonus=1))["metadata"]["generation"]
    until(lambda: elsewhere.status("final", PHASES)["observedGeneration"] == generation, "the new scoring")
    elsewhere.podium("rescore", winner, "--wait")
    assert condition(elsewhere.get(SUBMISSIONS, winner), "Rescored")["status"] == "True"
    assert ranking(elsewhere, "final") == [("team-green", 71), ("team-red", 50), ("team-blue", 40)]
