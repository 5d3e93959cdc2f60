"""Checks the values of single rows that a built-in metric writes for confidence intervals."""

import hashlib
import json
import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from podium.api.programs import Metric
from podium.contract.metrics import LOWER_IS_BETTER, MetricName
from podium.metrics import cases, jackknife, scorer
from podium.referee.metric import prepare

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::scipy.stats.NearConstantInputWarning")

NAMES = get_args(MetricName)
MEANS = ("accuracy", "mae", "log_loss")
JACKKNIFED = [name for name in NAMES if name not in (*MEANS, "spearman")]
BINARY = ("f1", "auc", "average_precision", "log_loss")
LABELS = ("accuracy", "balanced_accuracy", "f1_macro", "quadratic_kappa")
LIBRARY = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "f1": partial(metrics.f1_score, zero_division=0),
    "f1_macro": partial(metrics.f1_score, average="macro", zero_division=0),
    "auc": lambda y, p: metrics.roc_auc_score(y, p) if np.ptp(y) else np.nan,
    "average_precision": lambda y, p: metrics.average_precision_score(y, p) if y.any() else np.nan,
    "log_loss": partial(metrics.log_loss, labels=[0, 1]),
    "quadratic_kappa": lambda y, p: metrics.cohen_kappa_score(y, p, weights="quadratic") if np.ptp([y, p]) else np.nan,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": lambda y, p: metrics.r2_score(y, p) if np.ptp(y) else np.nan,
    "pearson": lambda y, p: 0.0 if not np.ptp(p) else stats.pearsonr(y, p)[0] if np.ptp(y) else np.nan,
    "spearman": lambda y, p: stats.spearmanr(y, p)[0] if np.ptp(p) else 0.0,
}
SOLUTION = "id,y,Usage\n007,0,Public\né,1,Private\nx,,Ignored\n1.50,1,Public\n4,0,Private\n"
PREDICTIONS = "id,y\n4,0.9\nx,0\n1.50,0.7\né,0.3\n007,0.1\n"


@pytest.fixture(autouse=True, scope="module")
def _quick_library():
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        yield


@pytest.fixture
def run(put, tmp_path, monkeypatch):
    """Returns a function that scores with `scorer.main`, and gives the scores and the arrays, if any."""
    monkeypatch.setattr(scorer, "_divert_printing", lambda path: path.parent.mkdir(exist_ok=True))
    for variable in ("INPUT", "OUTPUT", "PROGRAM"):
        monkeypatch.setenv(f"PODIUM_{variable}", str(tmp_path))
    monkeypatch.setenv("PODIUM_HIDDEN", str(tmp_path / "solution.csv"))

    def run_main(solution=SOLUTION, predictions=PREDICTIONS, **metric):
        for name, table in (("solution.csv", solution), ("res/submission.csv", predictions)):
            put(name, table if isinstance(table, str) else pd.DataFrame(table).to_csv(index_label="id"))
        options = {"metric": metric, "key": "k", "privateKey": "private_k", "required": [], "fromCode": False}
        path = put("settings.json", json.dumps(options | {"ascending": metric.get("name") in LOWER_IS_BETTER}))
        assert scorer.main(str(path), str(tmp_path / "outcome.json")) == 0
        assert json.loads((tmp_path / "outcome.json").read_text())["reason"] == "Scored"
        scores, files = json.loads((tmp_path / "scores.json").read_text()), list((tmp_path / "private").iterdir())
        if not files:
            return scores, None
        assert files == [tmp_path / "private/cases.npz"]
        with np.load(files[0], allow_pickle=False) as file:
            arrays = dict(file)
        files[0].unlink()
        return scores, arrays

    return run_main


def sample(name, rows, seed=0, classes=4):
    """Returns answers and fairly good predictions, with ties."""
    random = np.random.default_rng(seed)
    if name in LABELS:
        truth = random.integers(0, classes, rows)
        return truth, np.where(random.random(rows) < 0.6, truth, random.integers(0, classes + 1, rows))
    truth = random.normal(size=rows)
    predicted = truth + random.normal(size=rows)
    if name in BINARY:
        return (truth > 0.3) * 1, (predicted > 0) * 1 if name == "f1" else np.round(0.5 + np.tanh(predicted) * 0.4, 1)
    return np.round(truth), np.round(predicted, 1)


def brute_force(name, *pairs):
    """Returns the score and its pseudo-values, from one call of the library for each row and column."""
    scores = np.array([LIBRARY[name](*pair) for pair in pairs])
    rows = len(pairs[0][0])
    without = np.array(
        [[LIBRARY[name](*(np.delete(one, row) for one in pair)) for pair in pairs] for row in range(rows)]
    )
    pseudo = rows * scores.mean() - (rows - 1) * np.where(np.isnan(without), scores, without).mean(axis=1)
    return scores.mean(), pseudo - pseudo.mean() + scores.mean()


def assert_exact(name, truth, predicted):
    pair = np.array(truth), np.array(predicted)
    score, expected = brute_force(name, pair)
    found = jackknife.pseudo_values(name, [pair], score)
    assert found == pytest.approx(expected, abs=1e-9 * np.abs(expected).max() + 1e-12)


def texts(array):
    assert array.dtype == np.uint8
    return json.loads(array.tobytes().decode())


@pytest.mark.parametrize("name", JACKKNIFED)
@settings(max_examples=15)
@given(data=st.data())
def test_pseudo_values_are_those_of_leaving_each_row_out(name, data):
    top = data.draw(st.sampled_from([1, 3, 12]))
    row = st.tuples(st.integers(0, 1 if name in BINARY else top), st.integers(0, 1 if name == "f1" else top))
    rows = data.draw(st.lists(row, min_size=2, max_size=9).filter(lambda rows: len({y for y, _ in rows}) > 1))
    assert_exact(name, *np.array(rows, int if name in (*LABELS, "f1") else float).T)


@pytest.mark.parametrize(
    ("name", "truth", "predicted"),
    [
        ("auc", [1, 0, 0, 0], [0.5, 0.1, 0.5, 0.9]),  # the only positive
        ("average_precision", [1, 0, 0, 0], [0.5, 0.1, 0.5, 0.9]),
        ("average_precision", [1, 1, 1, 0], [0.5, 0.1, 0.5, 0.9]),
        ("f1", [1, 0, 0], [1, 0, 0]),
        ("f1", [0, 0, 0], [0, 0, 0]),
        ("f1_macro", [0, 1, 2, 2, 3], [0, 4, 2, 1, 5]),  # classes that go with their row
        ("balanced_accuracy", [0, 1, 2, 2], [0, 3, 2, 1]),
        ("quadratic_kappa", [0, 0, 1], [0, 0, 1]),
        ("quadratic_kappa", [0, 9, 2, 6, 4, 0, 11], [9, 0, 7, 3, 4, 5, 1]),  # steps that go with their row
        ("quadratic_kappa", [10**15, 10**15 - 1, 0, 0], [10**15, 10**15, 0, 10**15 - 1]),
        ("rmse", [1.0, 2, 3], [1.0, 2, 3]),  # a perfect fit
        ("rmse", [1.0, 2, 3], [1.0, 2, 4]),
        ("rmse", [1.0, 2, 3], [1.1, 2.3, 1e100]),  # outliers
        ("r2", [1.0, 2, 3, 1e12], [1.5, 2, 2, 1e12]),
        ("r2", [0.1, 0.1, 0.1, 0.7], [0.1, 0.2, 0.3, 0.4]),
        ("pearson", [1e12, 2, 3, 5, 4], [1.0, 2, 4, 3, 1e90]),
        ("pearson", [1.0, 2, 3, 4], [1e-200, 3e-200, 2e-200, 5e-200]),
        ("pearson", [1.0, 2, 3, 4], [0.1, 0.1, 0.1, 0.7]),  # constant without one row
        ("pearson", [0.1, 0.1, 0.1, 0.7], [1.0, 2, 3, 4]),
        ("pearson", [1.0, 2, 3], [0.1, 0.1, 0.1]),
    ],
)
def test_pseudo_values_are_exact_at_the_edges(name, truth, predicted):
    assert_exact(name, truth, predicted)


@pytest.mark.parametrize("name", ["rmse", "r2", "pearson", "spearman"])
def test_a_large_offset_costs_no_digits(name):
    truth, predicted = (np.round(values * 8) / 8 for values in sample(name, 50))
    plain, moved = (jackknife.pseudo_values(name, [(truth + by, predicted + by)], 0.5) for by in (0, 1e14))
    assert moved == pytest.approx(plain, abs=1e-10)


def test_spearmans_values_are_the_effect_of_more_weight_on_a_row():
    truth, predicted = sample("spearman", 12)
    predicted, copies = np.round(predicted), 500
    score, many = stats.spearmanr(truth, predicted)[0], np.repeat(np.arange(12), copies)
    heavier = [stats.spearmanr(truth[rows], predicted[rows])[0] for rows in (np.append(many, row) for row in range(12))]
    expected = score + (np.array(heavier) - score) * 12 * copies
    assert jackknife.pseudo_values("spearman", [(truth, predicted)], score) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("name", NAMES)
def test_the_standard_error_is_the_bootstraps(run, name):
    truth, predicted = sample(name, 300)
    scores, arrays = run({"y": truth}, {"y": predicted}, name=name)
    values = arrays["k.values" if name in MEANS else "k.pseudo"]
    options = {"paired": True, "vectorized": False, "method": "percentile", "n_resamples": 200, "random_state": 1}
    expected = stats.bootstrap((truth, predicted), LIBRARY[name], **options).standard_error
    assert stats.sem(values) == pytest.approx(expected, rel=0.15)
    assert values.mean() == pytest.approx(scores["k"], abs=1e-13)
    kinds = {"cases", "bounds"} | ({"values"} if name in (*MEANS, "rmse", "auc") else set())
    assert arrays.keys() == {f"k.{kind}" for kind in kinds | (set() if name in MEANS else {"pseudo"})}
    assert all(array.dtype == np.float64 for key, array in arrays.items() if key != "k.cases")
    assert arrays["k.bounds"][0] < scores["k"] < arrays["k.bounds"][1]


@pytest.mark.parametrize("name", [*JACKKNIFED, *MEANS])
def test_several_targets_are_averaged(run, name):
    first, second = (sample(name, 16, seed, classes=9) for seed in (1, 2))
    _, arrays = run(*({"a": a, "b": b} for a, b in zip(first, second, strict=True)), name=name)
    assert arrays["k.values" if name in MEANS else "k.pseudo"] == pytest.approx(brute_force(name, first, second)[1])


@pytest.mark.parametrize("name", ["auc", "average_precision", "log_loss"])
def test_many_classes_have_a_column_each(run, name):
    truth = np.array([0, 1, 2, 3, 4, 0, 1, 2, 3, 0, 1, 0])
    predicted = np.random.default_rng(0).multinomial(5, [0.2] * 5, len(truth)) / 5
    scores, arrays = run({"y": truth}, predicted * 0.98, name=name)
    if name == "log_loss":
        rows = zip(truth, predicted, strict=True)
        assert arrays["k.values"] == pytest.approx([metrics.log_loss([y], [p], labels=range(5)) for y, p in rows])
        assert arrays["k.values"].mean() == pytest.approx(scores["k"])
    else:
        pairs = (((truth == one) * 1, predicted[:, one]) for one in range(5))
        assert arrays["k.pseudo"] == pytest.approx(brute_force(name, *pairs)[1])


@pytest.mark.parametrize(
    ("name", "truth", "predicted", "expected"),
    [
        ("accuracy", ["a", "b", "a"], ["A", "c", "b"], [1, 0, 0]),
        ("rmse", [1, 2, 3], [3, 2, 2.5], [2, 0, 0.5]),
        ("auc", [1, 1, 0, 0, 0], [0.9, 0.5, 0.5, 0.1, 0.7], [1, 0.5, 0.75, 1, 0.5]),
        ("log_loss", [1, 0, 1, 0], [0, 1, 1, 0.5], [52 * np.log(2), 52 * np.log(2), 0, np.log(2)]),
    ],
)
def test_each_row_has_its_own_score(run, name, truth, predicted, expected):
    assert run({"y": truth}, {"y": predicted}, name=name)[1]["k.values"] == pytest.approx(expected)


@pytest.mark.parametrize("name", NAMES)
def test_the_smallest_parts_have_finite_values(run, name):
    may_be_alone = name in (*MEANS, "rmse", "f1", "f1_macro", "balanced_accuracy")
    usage = ["Public", "Public", "Private", "Ignored" if may_be_alone else "Private"]
    scores, arrays = run({"y": [0, 1, 1, 0], "Usage": usage}, {"y": [0, 1, 1, 1]}, name=name)
    for key, score in scores.items():
        assert arrays[f"{key}.values" if name in MEANS else f"{key}.pseudo"].mean() == pytest.approx(score)


@pytest.mark.parametrize("name", NAMES)
def test_public_arrays_do_not_depend_on_private_answers(run, name):
    truth, predicted = sample(name, 60)
    usage = np.resize(["Public", "Private"], 60)
    changed = np.where(usage == "Private", sample(name, 60, seed=5, classes=7)[0], truth)
    before, after = (run({"y": y, "Usage": usage}, {"y": predicted}, name=name)[1] for y in (truth, changed))
    different = {key for key in before if before[key].tobytes() != after[key].tobytes()}
    assert different and all(key.startswith("private_") for key in different)


def test_cases_are_the_solutions_scored_rows_in_its_order(run):
    _, arrays = run(name="mae")
    digests = [hashlib.sha256(ids.encode()).digest() for ids in ('["007","1.50"]', '["é","4"]')]
    assert [arrays[f"{key}.cases"].tobytes() for key in ("k", "private_k")] == digests
    assert [*arrays["k.values"], *arrays["private_k.values"]] == pytest.approx([0.1, 0.3, 0.7, 0.9])
    assert arrays["k.bounds"].tolist() == [0, np.inf]


def test_a_group_is_no_target_and_may_stay_in_a_submission(run):
    solution = "Patient,image,y,Usage\n1.10,a,0,Public\n,b,0,Ignored\n1.1,c,1,Private\n1.10,d,1,Public\n"
    for predictions in (solution, "image,y\na,0\nb,0\nc,1\nd,1\n"):
        scores, arrays = run(solution, predictions, name="accuracy", group="patient")
        assert scores == {"k": 1, "private_k": 1}
        assert (texts(arrays["k.groups"]), texts(arrays["private_k.groups"])) == (["1.10", "1.10"], ["1.1"])


def test_a_spec_without_a_group_is_stored_without_one():
    assert Metric(name="auc").json_dict() == {"name": "auc"}  # revision names are digests of this


def test_a_metric_file_has_no_cases(run, put, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    put("metric.py", "def score(solution, submission, row_id_column_name): return 1")
    assert run(file="metric.py") == ({"k": 1, "private_k": 1}, None)


@pytest.mark.parametrize(("limit", "is_written"), [(4, True), (3, False)])
def test_too_many_scored_rows_have_no_cases(run, monkeypatch, limit, is_written):
    monkeypatch.setattr(cases, "MAX_ROWS", limit)
    assert bool(run(name="auc")[1]) == is_written


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_last_place_has_no_cases(run):
    solution = {"y": [0, 1, 0, 1e-100], "Usage": ["Public", "Public", "Private", "Private"]}
    scores, arrays = run(solution, {"y": [0, 1, 1e100, 0]}, name="r2")
    assert scores == {"k": 1, "private_k": -scorer.LAST_PLACE}
    assert arrays.keys() == {"k.cases", "k.pseudo", "k.bounds"}


def test_a_failure_on_the_private_rows_leaves_the_public_cases(run, monkeypatch, capfd):
    monkeypatch.setitem(jackknife.CHANGES, "auc", lambda truth, _: truth * (1 / (1 - int(truth[0]))))
    scores, arrays = run(name="auc")
    assert scores == {"k": 1, "private_k": 0}
    assert {key.partition(".")[0] for key in arrays} == {"k"}
    assert "ZeroDivisionError" in capfd.readouterr().err


def test_a_failure_to_write_changes_nothing_and_leaves_no_file(run, monkeypatch, capfd, tmp_path):
    def fill_disk(file, **_):
        file.write(b"PK")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez_compressed", fill_disk)
    assert run(name="auc") == ({"k": 1, "private_k": 0}, None)
    assert json.loads((tmp_path / "outcome.json").read_text()) == {"reason": "Scored", "message": ""}
    assert "No space left" in capfd.readouterr().err


def test_the_copy_in_a_scoring_container_writes_cases(put, tmp_path):
    put("res/submission.csv", PREDICTIONS)
    options = {"metric": {"name": "auc"}, "key": "auc", "privateKey": "private_auc", "ascending": False}
    command = prepare(SimpleNamespace(metric=options, required=[]), tmp_path, sys.executable, from_code=False)
    places = {"PODIUM_INPUT": ".", "PODIUM_OUTPUT": ".", "PODIUM_HIDDEN": str(put("solution.csv", SOLUTION))}
    words = [word.replace("$input", ".") for word in command]
    done = subprocess.run(words, cwd=tmp_path, env=os.environ | places, capture_output=True, check=True)
    assert done.stdout + done.stderr + (tmp_path / scorer.PRIVATE_LOG).read_bytes() == b""
    with np.load(tmp_path / "private/cases.npz", allow_pickle=False) as arrays:
        assert (arrays["auc.values"].tolist(), arrays["private_auc.values"].tolist()) == ([1, 1], [0, 0])
