"""Runs the examples that are Podium manifests, as their READMEs do. test_bundles.py runs the others."""

import json

from tests.cluster.scenario import ROOT

EXAMPLES = ROOT / "examples"


def test_the_pi_example_scores_its_submission(scenario):
    scenario.kubectl("apply", "-f", EXAMPLES / "pi")
    assert 0 < scenario.scores("pi-red-1")["error"] < 0.01
    scenario.standings(["pi-red-1"], phase="pi")


def test_the_learning_curve_example_ranks_good_above_weak_and_kills_the_slow_model(scenario):
    example = EXAMPLES / "learning-curve"
    scenario.kubectl("apply", "-k", example)
    for model in ("good", "weak", "too-slow"):
        scenario.podium("submit", "learning-curve", example / "submissions" / model, "--participant", model, "--wait")
    rows = json.loads(scenario.podium("leaderboard", "learning-curve", "-o", "json").stdout)
    scores = {row["participant"]: row["scores"] for row in rows}
    assert scores["good"]["alc"] > scores["weak"]["alc"]
    assert scores["too-slow"]["killed"] == 5
    assert scores["too-slow"]["alc"] > 0
