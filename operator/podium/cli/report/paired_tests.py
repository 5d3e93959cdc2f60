"""Tests the top entries against each other, with paired t-tests and Holm's correction."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

from podium.analysis.estimates import Estimate
from podium.analysis.statistics import Floats
from podium.api.leaderboard import Column, Row
from podium.cli.report.ranking import Results
from podium.cli.report.wording import NO_CASES, Missing

_ROUNDING = 1e-12  # what is smaller than this share of the scores is nothing


@dataclass(frozen=True)
class Pair:
    """Holds one test. `first` and `second` are places among the tested rows."""

    first: int
    second: int
    difference: float  # the first's score minus the second's
    standard_error: float
    t: float | None  # None if the difference is the same on every case
    p: float
    p_holm: float
    significant: bool


@dataclass(frozen=True)
class PairedTests:
    """Holds the tests of all pairs of some rows."""

    column: Column
    rows: list[Row]
    left_out: list[Row]  # those of the top that lack usable cases
    degrees_of_freedom: int
    alpha: float
    pairs: list[Pair]


def paired_tests(results: Results, top: int) -> PairedTests | Missing:
    """Tests the column that orders the board or, if that is no mean over cases, the one that has intervals."""
    if len(results.ranked) < 2:
        return Missing("only one entry is ranked")
    if not (analysis := results.analysis) or not results.cases or not results.cases.matrices:
        return NO_CASES
    places = list(zip(results.ranked[:top], results.positions, strict=False))
    for target in filter(None, [analysis.request.order, analysis.request.shown]):
        if (found := analysis.estimate(target)) and len(used := [each for each in places if found.usable[each[1]]]) > 1:
            alpha = round(1 - results.level, 10)
            return PairedTests(
                column=results.column(target.column),
                rows=[row for row, _ in used],
                left_out=[row for row, position in places if not found.usable[position]],
                degrees_of_freedom=len(found.units) - 1,
                alpha=alpha,
                pairs=_pairs(found, [position for _, position in used], alpha),
            )
    return Missing("fewer than two of the top entries have a score that is a mean of enough cases (see the notes)")


def holm(p: Floats) -> Floats:
    """Returns the p-values, corrected for their number by Holm's step-down method."""
    order, corrected = np.argsort(p, kind="stable"), np.empty(len(p))
    corrected[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return corrected


def _pairs(found: Estimate, entries: list[int], alpha: float) -> list[Pair]:
    places = list(combinations(range(len(entries)), 2))
    differences, errors = np.array([_difference(found, entries[one], entries[other]) for one, other in places]).T
    # With no spread, entries are identical, or one is ahead by the same amount everywhere: then the sign test applies.
    t = np.divide(differences, errors, out=np.where(differences == 0, 0, np.inf), where=errors > 0)
    p = np.where(np.isinf(t), 0.5 ** (len(found.units) - 1), 2 * stats.t.sf(np.abs(t), len(found.units) - 1))
    return [
        Pair(*place, difference, error, statistic if error else None, plain, corrected, corrected < alpha)
        for place, (difference, error, statistic, plain, corrected) in zip(
            places, np.column_stack([differences, errors, t, p, holm(p)]).tolist(), strict=True
        )
    ]


def _difference(found: Estimate, one: int, other: int) -> tuple[float, float]:
    """Returns the difference of two scores, and its standard error."""
    difference = float(found.means[one] - found.means[other])
    error = math.sqrt(np.square(found.contributions[one] - found.contributions[other]).sum())
    nothing = _ROUNDING * max(abs(found.scores[one]), abs(found.scores[other]))
    return difference if abs(difference) > nothing else 0, error if error > nothing else 0
