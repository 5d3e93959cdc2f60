"""Analyses what the built-in metrics write, and compares it with resampling the metric itself."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from tests.unit.cases import Contest, notes

PROGRAM = "import sys; from podium.metrics.scorer import main; sys.exit(main(*sys.argv[1:]))"
RANDOM = np.random.RandomState(5)
TRUTH = RANDOM.randint(2, size=300)
GUESSES = TRUTH + RANDOM.normal(0, 0.7, 300)


def scored(tmp_path, metric, predicted, columns=None, **solution):
    """Runs the metric's scoring program into an entry's folder, and returns the analysed board."""
    name, ids = metric["name"], range(len(predicted))
    leaderboard = {"columns": columns or [{"name": name}], "uncertainty": {}}
    contest = Contest(tmp_path, leaderboard, scoring={"metric": metric})
    entry = contest.add("red")
    output = tmp_path / entry.folders[0][1] / "output"
    (tmp_path / "res").mkdir()
    pd.DataFrame({"id": ids, "y": TRUTH, **solution}).to_csv(tmp_path / "solution.csv", index=False)
    pd.DataFrame({"id": ids, "y": predicted}).to_csv(tmp_path / "res/submission.csv", index=False)
    settings = {"key": name, "privateKey": f"private_{name}", "ascending": False, "required": [], "fromCode": False}
    (tmp_path / "settings.json").write_text(json.dumps({"metric": metric, **settings}))
    places = {"PODIUM_INPUT": ".", "PODIUM_OUTPUT": str(output), "PODIUM_HIDDEN": "solution.csv"}
    command = [sys.executable, "-c", PROGRAM, "settings.json", "outcome.json"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | places, check=True)
    entry.scores["main"] = json.loads((output / "scores.json").read_text())
    return contest.analyse()


def auc(truth, predicted):
    return stats.mannwhitneyu(predicted[truth == 1], predicted[truth == 0]).statistic / truth.sum() / (1 - truth).sum()


@pytest.mark.parametrize(
    ("name", "function", "predicted"), [("auc", auc, GUESSES), ("f1", metrics.f1_score, (GUESSES > 0.5).astype(int))]
)
def test_a_metric_that_is_no_mean_gets_the_interval_of_scipys_bootstrap(tmp_path, name, function, predicted):
    options = {"paired": True, "method": "percentile", "n_resamples": 1500, "random_state": np.random.RandomState(1)}
    low, high = stats.bootstrap((TRUTH, predicted), function, **options).confidence_interval
    (row,) = (board := scored(tmp_path, {"name": name}, predicted)).rows
    assert (row.low, row.high) == pytest.approx((low, high), abs=0.07 * (high - low)) and not notes(board)


def test_a_metrics_groups_are_what_is_resampled(tmp_path):
    board = scored(tmp_path, {"name": "auc", "group": "patient"}, GUESSES, patient=np.arange(300) % 9)
    assert "too few groups of cases" in notes(board)


def test_a_metric_with_no_score_for_one_case_cannot_be_ranked_over_cases(tmp_path):
    columns = [{"name": "rank", "computed": {"function": "MeanRank", "overCases": "f1"}}]
    board = scored(tmp_path, {"name": "f1"}, TRUTH, columns)
    assert board.withheld and "One case has no f1, so remove overCases." in notes(board)
