"""Tests the numbers of `podium report` against SciPy and the live board, and its methods paragraph."""

import json

import numpy as np
import pytest
from scipy import stats

from podium.analysis.__main__ import answer
from podium.api.analysis import pack
from podium.api.submission import Submission
from podium.cli.phases import phases_in
from podium.rules.analysing import needs_of
from podium.rules.board import board_of
from podium.rules.board_csv import to_csv
from podium.rules.entries import Entry
from tests.unit import builders
from tests.unit.cases import MEAN_RANK
from tests.unit.cli.test_report import PRIVATE, Export, no_figures  # noqa: F401

pytestmark = pytest.mark.usefixtures("no_figures")


def assert_tests_equal_scipys(export, values):
    tests = export.table("paired-tests.csv")
    assert tests
    for test in tests:
        expected = stats.ttest_rel(values[test["participant_a"]], values[test["participant_b"]])
        found = [float(test[name]) for name in ("t", "p", "df")]
        assert found == pytest.approx([expected.statistic, expected.pvalue, expected.df], rel=1e-7)
    return tests


def orders(export):
    ways = ("mean", "median", "mean_rank")
    return {
        row["participant"]: tuple(int(row[f"rank_by_{way}"]) for way in ways)
        for row in export.table("aggregations.csv")
    }


def test_paired_tests_and_orders_equal_scipys(tmp_path):
    export = Export(tmp_path)
    values = export.fill("abcdefghijkl")
    export.add("baseline", spec={"baseline": True}, dice=[0.79] * 40)
    page, _ = export.report()
    tests = sorted(assert_tests_equal_scipys(export, values), key=lambda test: float(test["p"]))
    holm = 0
    for place, test in enumerate(tests):
        holm = min(1, max(holm, (45 - place) * float(test["p"])))
        assert (float(test["p_holm"]), test["significant"]) == (pytest.approx(holm), str(holm < 0.05).lower())
    assert len(tests) == 45 and {test["significant"] for test in tests} == {"true", "false"}
    keys = -np.array(list(values.values()))
    ways = keys.mean(1), np.median(keys, 1), stats.rankdata(keys, axis=0).mean(1)
    assert orders(export) == dict(zip(values, zip(*stats.rankdata(ways, "min", axis=1), strict=True), strict=True))
    assert "all entries" + "".join(f"{stats.kendalltau(ways[0], way).statistic:.2f}" for way in ways) in page
    methods = export.text("methods.txt")
    assert all(
        each in methods for each in ("12 entries", "40 cases", "2,000 bootstrap", "seed 1", "rdad006", "45 pairs")
    )
    assert not any(each in methods for each in ("Wilson", "jackknife", "group"))


def test_groups_are_tested_as_wholes(tmp_path):
    export, values = Export(tmp_path), dict(zip("ab", np.random.default_rng(0).random((2, 12, 3)), strict=True))
    for name, own in values.items():
        export.add(name, groups=np.repeat(range(12), 3).tolist(), dice=own.ravel())
    export.report()
    assert_tests_equal_scipys(export, {name: own.mean(1) for name, own in values.items()})
    assert "36 cases in 12 groups" in export.text("methods.txt")


def test_identical_entries_do_not_differ_and_a_constant_lead_does(tmp_path):
    export, own = Export(tmp_path), np.linspace(0.1, 0.7, 20)
    for name, lead in (("a", 0.1), ("b", 0), ("c", 0)):
        export.add(name, dice=own + lead)
    export.add("old", scores={"dice": 0.2})
    page, _ = export.report()
    found = [(test["t"], float(test["p_holm"])) for test in export.table("paired-tests.csv")]
    corrected = pytest.approx(3 * stats.binomtest(20, 20).pvalue)
    assert found == [("", corrected), ("", corrected), ("", 1)]
    assert "no usable cases: old." in page


def test_right_or_wrong_cases_get_wilsons_interval(tmp_path):
    export = Export(tmp_path, {"columns": [{"name": "accuracy"}], "uncertainty": {"level": 0.9}, "entry": "Last"})
    export.add("a", accuracy=[1] * 15 + [0] * 5)
    page, _ = export.report()
    expected, (row,) = stats.binomtest(15, 20).proportion_ci(0.9, "wilson"), export.table("board.csv")
    assert [float(row["low"]), float(row["high"])] == pytest.approx(expected, abs=1e-3)
    assert all(
        each in page for each in ("90% intervals for accuracy are Wilson's", "last successful", "only one entry")
    )


def test_a_metric_with_no_score_for_a_case_is_tested_but_not_aggregated(tmp_path):
    export = Export(tmp_path, {"columns": [{"name": "f1"}], "uncertainty": {}})
    values = dict(zip("ab", np.random.default_rng(0).random((2, 30)), strict=True))
    names = np.frombuffer(json.dumps([f"c{case}" for case in range(30)]).encode(), np.uint8)
    for name, own in values.items():
        (private := export.output(export.add(name, scores={"f1": own.mean()})) / "private").mkdir()
        np.savez(private / "cases.npz", **{"f1.cases": names, "f1.pseudo": own, "f1.bounds": [0, 1]})
    page, _ = export.report()
    assert_tests_equal_scipys(export, values)
    assert "a single case has no f1 of its own" in page and "jackknife" in page and "private/cases.npz: " in page
    assert "aggregations.csv" not in export.files()


def test_orders_pool_children_go_by_direction_and_count_a_missing_case_as_worst(tmp_path):
    columns = [{"name": name, "phase": name, "score": "error", "order": "Ascending"} for name in "xy"]
    by_rank = {"name": "rank", "computed": {"function": "MeanRank", "overCases": "error"}}
    export = Export(tmp_path, {"columns": [by_rank, *columns]}, children="xy")
    entries = {"steady": ([2, 2, 2], [2, 2]), "wild": ([1, 1, 1], [1, 20]), "gaps": ([1.5, None, None], [None, 0])}
    for name, (x, y) in entries.items():
        export.add(name, runs={"x": {"error": x}, "y": {"error": y}, "main": {}}, scores={"done": 1})
    page, _ = export.report()
    assert orders(export) == {"wild": (2, 1, 1), "steady": (1, 2, 2), "gaps": (3, 2, 3)}
    assert "counts as worst, which affects 1 entry" in page


def test_a_mean_of_childrens_scores_keeps_its_weights(tmp_path):
    columns = [{"name": name, "phase": name, "score": "dice"} for name in "xy"]
    total = {"name": "total", "computed": {"function": "Mean", "of": ["x", "y"], "weights": [3, 1]}}
    export = Export(tmp_path, {"columns": [total, *columns]}, children="xy")
    values = dict(zip("abcde", np.random.default_rng(0).random((5, 2, 15)), strict=True))
    for name, (x, y) in values.items():
        export.add(name, runs={"x": {"dice": x}, "y": {"dice": y}})
    page, _ = export.report()
    assert_tests_equal_scipys(export, {name: 3 * x + y for name, (x, y) in values.items()})
    assert [ranks[0] for ranks in orders(export).values()] == [1, 2, 3, 4, 5]
    assert "30 cases from 2 tasks (15 distinct" in page
    export.report(phase="y")
    assert_tests_equal_scipys(export, {name: y for name, (_, y) in values.items()})


BY_RANKS = {
    "columns": [MEAN_RANK, {"name": "final", "computed": {"function": "MeanRank", "overCases": "private_dice"}}],
    "sortBy": "final",
    "uncertainty": {},
}


@pytest.mark.parametrize("leaderboard", [PRIVATE, BY_RANKS])
def test_the_board_is_the_live_one_although_no_analysis_is_stored(tmp_path, leaderboard):
    export = Export(tmp_path, leaderboard)
    values = export.fill("abcdefghijkl", ("dice", "private_dice"), cases=12)
    page, _ = export.report()

    def live():
        phases = phases_in(export.objects)
        entries = [Entry.of(Submission.model_validate(raw)) for raw in export.objects[2:]]
        arguments = phases[0], builders.competition(), phases, entries
        board = board_of(*arguments)
        return board, needs_of(board.analysis, *arguments, (), builders.NOW).requests

    results = answer(export.volume, pack(requests := live()[1]))
    export.objects[1]["status"]["analysis"] = {"job": "job", "endTime": builders.NOW, "results": results}
    rows = (board := live()[0]).rows
    assert export.text("board.csv") == to_csv(board)
    digests = json.loads(export.text("digests.json"))
    assert [digests["request"], digests["publicRequest"]] == [request.digest for request in requests]
    tau = stats.kendalltau([row.rank for row in rows], [row.public_rank for row in rows]).statistic
    assert tau < 1 and f"between the two orders is {tau:.2f}." in page
    if leaderboard is BY_RANKS:
        values = dict(zip(values, stats.rankdata(-np.array(list(values.values())), axis=0), strict=True))
    assert_tests_equal_scipys(export, values)


def test_a_board_that_cannot_be_ordered_without_cases_is_an_error(tmp_path):
    export = Export(tmp_path, {"columns": [MEAN_RANK]})
    export.add("a", scores={"dice": 0.5})
    result = export.run()
    assert result.exit_code == 1 and "is withheld. There is no mean rank" in result.stderr
