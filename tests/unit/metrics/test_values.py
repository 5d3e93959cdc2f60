"""Checks that each built-in metric equals its library's value."""

from functools import partial
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from podium.contract.metrics import MetricName
from podium.metrics.faults import FileFault
from podium.metrics.inspection import write_sample

ROWS = 300
USAGE = np.resize(["Public", "Private", "Private", "Ignored", "Public"], ROWS)
ANIMALS = np.array(["cat", "dog", "eel"])
DRAW = {
    "binary": lambda random: random.integers(0, 2, ROWS),
    "rating": lambda random: random.integers(1, 13, ROWS),
    "animal": lambda random: random.choice(ANIMALS, ROWS),
    "probability": lambda random: random.random(ROWS),
    "real": lambda random: random.normal(0, 1000, ROWS),
}
LIBRARY = {
    "accuracy": (metrics.accuracy_score, "animal", "animal"),
    "balanced_accuracy": (metrics.balanced_accuracy_score, "rating", "rating"),
    "f1": (metrics.f1_score, "binary", "binary"),
    "f1_macro": (partial(metrics.f1_score, average="macro"), "animal", "animal"),
    "auc": (metrics.roc_auc_score, "binary", "real"),
    "average_precision": (metrics.average_precision_score, "binary", "probability"),
    "log_loss": (metrics.log_loss, "binary", "probability"),
    "quadratic_kappa": (partial(metrics.cohen_kappa_score, weights="quadratic"), "rating", "rating"),
    "rmse": (metrics.root_mean_squared_error, "real", "real"),
    "mae": (metrics.mean_absolute_error, "real", "real"),
    "r2": (metrics.r2_score, "real", "real"),
    "pearson": (lambda *pair: stats.pearsonr(*pair)[0], "real", "real"),
    "spearman": (lambda *pair: stats.spearmanr(*pair)[0], "rating", "real"),
}


def as_files(truth, predicted):
    solution = pd.DataFrame({"id": range(ROWS), **truth, "Usage": USAGE})
    shuffled = pd.DataFrame({**predicted, "id": range(ROWS)}).sample(frac=1, random_state=1)
    return solution.to_csv(index=False), shuffled.to_csv(index=False)


def by_part(function, truth, predicted):
    return pytest.approx(
        [function(truth[part == USAGE], predicted[part == USAGE]) for part in ("Public", "Private")], rel=1e-12
    )


@pytest.mark.parametrize("targets", ["y", "abc"])
@pytest.mark.parametrize("name", get_args(MetricName))
def test_a_metric_is_its_librarys_value_and_several_columns_give_the_mean(score, name, targets):
    function, *kinds = LIBRARY[name]
    random = np.random.default_rng(7)
    truth, predicted = (pd.DataFrame({target: DRAW[kind](random) for target in targets}) for kind in kinds)

    def mean(truth, predicted):
        return np.mean([function(truth[target], predicted[target]) for target in targets])

    assert score(*as_files(truth, predicted), name) == by_part(mean, truth, predicted)


@pytest.mark.parametrize("one_hot", [False, True])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("log_loss", metrics.log_loss),
        ("auc", partial(metrics.roc_auc_score, multi_class="ovr")),
        ("average_precision", metrics.average_precision_score),
    ],
)
def test_many_classes_take_a_column_of_probabilities_each(score, name, function, one_hot):
    random = np.random.default_rng(7)
    truth, predicted = DRAW["animal"](random), random.dirichlet([1, 1, 1], ROWS)
    answers = {animal: (truth == animal).astype(int) for animal in ANIMALS} if one_hot else {"species": truth}
    files = as_files(answers, dict(zip(ANIMALS[::-1], predicted.T[::-1], strict=True)))
    assert score(*files, name) == by_part(function, truth, predicted)


@pytest.mark.parametrize("targets", ["y", "abc"])
@pytest.mark.parametrize("name", get_args(MetricName))
def test_the_sample_scores_and_follows_neither_the_answers_nor_the_order(score, put, tmp_path, name, targets):
    samples = set()
    for seed in (1, 2):
        random = np.random.default_rng(seed)
        truth = {target: DRAW[LIBRARY[name][1]](random) for target in targets}
        solution = pd.DataFrame({"id": random.permutation(ROWS), **truth, "Usage": np.sort(USAGE)}).to_csv(index=False)
        write_sample(put("solution.csv", solution), {"name": name}, tmp_path / "sample.csv")
        samples.add((tmp_path / "sample.csv").read_text())
    assert len(samples) == 1
    assert np.isfinite(score(solution, samples.pop(), name)).all()


def column(cells):
    return "id;y\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells.split()))


@pytest.mark.parametrize(
    ("name", "truth", "predicted", "expected"),
    [
        ("accuracy", "1 0 1 0", "1.0 False TRUE 1", 0.75),
        ("accuracy", "True False True False", "1,0 0,0 0,0 0,0", 0.75),
        ("accuracy", "cat dog cat dog", "Cat DOG cat eel", 0.75),
        ("accuracy", "a A a A", "a a a a", 0.5),
        ("accuracy", "xKq pLm zzT abC", "xkq pLm zzT abC", 0.75),
        ("accuracy", "01 1 01 1", "1 1 1 1", 0.5),
        ("accuracy", "NA EU NA None", "NA EU EU None", 0.75),
        ("accuracy", "9007199254740993 1", "9007199254740992 1", 0.5),
        ("f1_macro", "1 2 1 2", "1 2 3 4", metrics.f1_score([1, 2, 1, 2], [1, 2, 3, 4], average="macro")),
        ("f1", "yes no yes no", "yes no no no", 2 / 3),
        ("f1", "1 2 1 2", "1 2 2 2", metrics.f1_score([1, 2, 1, 2], [1, 2, 2, 2])),
        ("f1", "1 -1 1 -1", "1 -1 -1 -1", 2 / 3),
        ("auc", "1 2 1 2", "0.1 0.9 0.2 0.8", 1),
        ("auc", "ham spam", "0.00000000000000000001 0.00000000000000000002", 1),
        ("mae", "1,250 2,500", "1.25 -0.5", 1.5),
        ("mae", "0 0", "\N{MINUS SIGN}1,5 5E-1", 1),
    ],
)
def test_labels_and_numbers_mean_what_their_writer_meant(score, name, truth, predicted, expected):
    assert score(column(truth), column(predicted), name) == [pytest.approx(expected)]


def test_probabilities_that_add_up_to_more_than_1_gain_nothing(score):
    def rows(value):
        return "id,a,b,c\n" + "".join(f"{row},{value},{value},{value}\n" for row in range(3))

    assert score(column("a b c"), rows(0.34), "log_loss") == [pytest.approx(np.log(3))]
    with pytest.raises(FileFault, match="do not add up to 1: '3' on line 2"):
        score(column("a b c"), rows(1), "log_loss")
