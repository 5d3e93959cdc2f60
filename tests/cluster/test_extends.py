"""Checks that the operator and the CLI follow the Phase that another extends."""

import json

from podium.kube.resources import PHASES
from tests.cluster.scenario import board, sh


def test_a_phase_follows_its_base(contest, tmp_path):
    contest.create(PHASES, "main", spec={"competition": "contest", "extends": "base", "leaderboard": board("score")})
    assert "extends base, which does not exist" in contest.readiness(reason="PhaseNotFound")
    contest.phase("base", quota={"total": 1}, maxSubmissionSize=20)
    assert contest.readiness() == "Ready. From Phase base it takes scoring, quota, maxSubmissionSize."

    first = contest.submit("score: 1")
    contest.standings([first])
    contest.failure(contest.submit(), "QuotaExceeded", "Rejected")
    (tmp_path / "answer").write_text("score: 1" * 3)
    refused = contest.podium("submit", "main", tmp_path / "answer", "--participant", "team-blue", check=False)
    assert (refused.returncode, "20 bytes" in refused.stderr) == (1, True)

    contest.edit(PHASES, "base", scoring=sh("echo score: 7 > $output/scores.txt"), maxSubmissionSize=None)
    contest.wait("main", lambda status: "maxSubmissionSize" not in json.dumps(status["conditions"]), PHASES)
    assert contest.scores(contest.submit(participant="team-blue")) == {"score": 7}
