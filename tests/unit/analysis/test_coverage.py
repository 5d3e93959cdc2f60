"""Simulates competitions whose true scores are known, and counts how often the intervals hold the truth."""

import numpy as np
import pytest

from podium.analysis.board import BoardAnalysis
from podium.analysis.files import BoardCases, CaseMatrix
from podium.api.analysis import BoardRequest, Target, Term

SIMULATIONS = 300
ENTRIES = 20


def analysed(values, groups=None, ties=None, ranks=True):
    """Returns the result for a matrix of entries by cases, where higher is better."""
    entries, cases = values.shape
    units = [str(unit) for unit in (range(cases) if groups is None else groups)]
    term = Term(column="s", key="s", phase="p", ties=ties, scores=values.mean(axis=1).tolist())
    target = Target(column="s", ascending=bool(ties), weights={"s": 1})
    request = BoardRequest(
        view="",
        submissions=list(map(str, range(entries))),
        baselines=[False] * entries,
        folders=[{}] * entries,
        terms=[term],
        level=0.95,
        order=target if ranks else None,
        shown=target,
    )
    matrix = CaseMatrix(units, values, values, None, groups is not None)
    return BoardAnalysis(request, BoardCases({("p", "s"): matrix}, {}, [])).result


def normal(random, truth, cases):
    """A case is hard or easy for all alike, and each entry has noise of its own."""
    return truth[:, None] + random.normal(0, 1, cases) + random.normal(0, 1, (len(truth), cases)), None


def right_or_wrong(random, truth, cases):
    shared = random.random((len(truth), cases)) < 0.5
    return (np.where(shared, random.random(cases), random.random(shared.shape)) < truth[:, None]).astype(float), None


def skewed(random, truth, cases):
    """Like Dice: mostly high, and now and then far lower."""
    return random.beta(8 * truth[:, None], 8 * (1 - truth[:, None]), (len(truth), cases)), None


def patients(random, truth, cases):
    """Each patient has five scans, on which an entry does much alike."""
    of_patients, _ = normal(random, truth, cases // 5)
    return of_patients.repeat(5, axis=1) + random.normal(0, 0.2, (len(truth), cases)), np.arange(cases) // 5


def rank_coverage(draw, truth, cases, ties=None):
    """Returns, for each entry, how often its interval held its true rank. The first is the best."""
    random = np.random.RandomState(2027)
    results = (analysed(*draw(random, truth, cases), ties).ranks for _ in range(SIMULATIONS))
    return np.mean([[best <= entry + 1 <= worst for entry, (best, worst) in each.items()] for each in results], axis=0)


def score_coverage(draw, truth, cases):
    """Likewise for its true score. That interval depends on no other entry, so one board holds many simulations."""
    random, held = np.random.RandomState(2027), []
    for _ in range(20):
        drawn = [draw(random, truth, cases) for _ in range(100)]
        result = analysed(np.vstack([values for values, _ in drawn]), drawn[0][1], ranks=False)
        low, high = np.array(list(result.bounds.values())).T.reshape(2, -1, len(truth))
        held.extend((low <= truth) & (truth <= high))
    return np.mean(held, axis=0)


def falling(first, step):
    return first - step * np.arange(ENTRIES)


SCENES = {
    "near ties": (normal, falling(0, 0.001), 100),
    "about one standard error apart": (normal, falling(0, 0.15), 100),
    "no ties": (normal, falling(0, 0.5), 100),
    "near ties, the fewest cases": (normal, falling(0, 0.001), 10),
    "near ties, right or wrong": (right_or_wrong, falling(0.9, 0.0001), 100),
    "near ties, skewed": (skewed, falling(0.85, 0.0001), 30),
    "near ties, five scans of each patient": (patients, falling(0, 0.001), 100),
}


@pytest.mark.parametrize("scene", SCENES)
def test_every_entrys_interval_holds_its_true_rank_and_score(scene):
    of_ranks, of_scores = rank_coverage(*SCENES[scene]), score_coverage(*SCENES[scene])
    print(f"{scene}: ranks at least {of_ranks.min():.1%}, scores at least {of_scores.min():.1%}")
    assert len(of_ranks) == len(of_scores) == ENTRIES
    assert of_ranks.min() >= 0.93 and of_scores.min() >= 0.93
    assert of_scores.max() <= 0.975, "the intervals are wider than they need be"


def test_intervals_of_mean_ranks_hold_the_true_rank():
    assert rank_coverage(normal, falling(0, 0.001), 100, "Min").min() >= 0.93


@pytest.mark.parametrize("ties", [None, "Min"])
def test_entries_far_apart_have_one_rank_each(ties):
    random = np.random.RandomState(1)
    for _ in range(20):
        result = analysed(*normal(random, falling(0, 2), 100), ties)
        assert list(result.ranks.values()) == [(rank, rank) for rank in range(1, ENTRIES + 1)]


def test_pairing_tells_entries_apart_whose_own_intervals_overlap():
    random = np.random.RandomState(2)
    difficulty = random.normal(0, 1, 100)
    result = analysed(np.array([difficulty + 0.05 + random.normal(0, 0.01, 100), difficulty]))
    assert result.bounds[0][0] < result.bounds[1][1]
    assert result.ranks == {0: (1, 1), 1: (2, 2)}
