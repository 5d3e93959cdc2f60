"""Works out how each case, or group of cases, moves each entry's value in a column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from podium.analysis.files import CaseMatrix, Positions
from podium.analysis.statistics import Floats, resampled_errors
from podium.contract.cases import LARGEST

MIN_UNITS = 10  # with fewer cases or groups, there are no intervals

Marks = NDArray[np.bool_]


@dataclass(frozen=True)
class Averaging:
    """Says what counts alike in a score. By default every case does."""

    by_group: bool = False
    by_phase: bool = False


@dataclass(frozen=True)
class Estimate:
    """Holds one column's values, and what each resampled unit adds to them. A row is an entry."""

    scores: Floats  # NaN where an entry has none
    means: Floats  # of the cases. Unlike the scores, they were never rounded
    units: list[str]
    contributions: Floats  # zero in the rows that are not usable
    has_cases: Marks
    is_mean: Marks  # its score is the mean of its cases
    has_enough: Marks
    bounds: Floats  # the least and the most that each score can be
    right_or_wrong: Positions  # how many cases it has, if each is a unit and scores 0 or 1. Otherwise 0
    is_grouped: bool

    @property
    def usable(self) -> Marks:
        return self.is_mean & self.has_enough

    @cached_property
    def errors(self) -> Floats:
        return resampled_errors(self.contributions)


def estimate(matrices: Sequence[CaseMatrix], scores: Floats) -> Estimate:
    """Averages the cases of one or more Phases in the way that gives most entries their score.

    A unit of one name is the same in all those Phases, since tasks often share their patients.
    """
    units = sorted({unit for matrix in matrices for unit in matrix.units})
    position = {unit: index for index, unit in enumerate(units)}
    parts = [(matrix, np.array([position[unit] for unit in matrix.units])) for matrix in matrices]
    is_grouped, entries = any(matrix.is_grouped for matrix in matrices), len(scores)
    ways = [
        Averaging(by_group, by_phase)
        for by_phase in sorted({False, len(matrices) > 1})
        for by_group in sorted({False, is_grouped})
    ]
    contributions, counts = np.zeros((entries, len(units))), np.zeros(entries, np.intp)
    means = np.empty(entries)
    slack = _rounding(scores) + 1e-6 * np.abs(scores)

    def fill(way: Averaging) -> Marks:
        for entry in range(entries):
            means[entry], counts[entry] = _average(parts, entry, way, contributions[entry])
        # Cases that were rounded may be off by a little more.
        spread = np.sqrt(np.einsum("ij,ij->i", contributions, contributions))
        return np.asarray(np.abs(means - scores) <= slack + spread / 100)

    best = max(ways, key=lambda way: fill(way).sum()) if len(ways) > 1 else ways[0]
    is_mean, has_cases = fill(best), counts > 0
    if 2 * is_mean.sum() < (has_cases & ~np.isnan(scores)).sum():  # then the others fit by chance
        is_mean[:] = False
    has_enough = counts >= MIN_UNITS
    contributions[~(is_mean & has_enough)] = 0
    is_binary = np.array(
        [len(parts) == 1 and not is_grouped and _is_binary(parts[0][0], one) for one in range(entries)]
    )
    bounds = np.array([_bounds(matrices, entry) for entry in range(entries)])
    return Estimate(
        scores, means, units, contributions, has_cases, is_mean, has_enough, bounds, counts * is_binary, is_grouped
    )


def weighted_sum(estimates: Mapping[str, Estimate], weights: Mapping[str, float]) -> Estimate:
    """Returns the estimate of a column that is computed from others. No weight is negative."""
    terms = [(weight, estimates[name]) for name, weight in weights.items()]
    if len(terms) == 1 and terms[0][0] == 1:
        return terms[0][1]
    units = sorted({unit for _, each in terms for unit in each.units})
    position, entries = {unit: index for index, unit in enumerate(units)}, len(terms[0][1].scores)
    contributions = np.zeros((entries, len(units)))
    for weight, each in terms:
        contributions[:, [position[unit] for unit in each.units]] += weight * each.contributions
    return Estimate(
        scores=np.sum([weight * each.scores for weight, each in terms], axis=0),
        means=np.sum([weight * each.means for weight, each in terms], axis=0),
        units=units,
        contributions=contributions,
        has_cases=np.all([each.has_cases for _, each in terms], axis=0),
        is_mean=np.all([each.is_mean for _, each in terms], axis=0),
        has_enough=np.all([each.has_enough for _, each in terms], axis=0),
        bounds=np.sum([weight * each.bounds for weight, each in terms], axis=0),
        right_or_wrong=np.zeros(entries, np.intp),
        is_grouped=any(each.is_grouped for _, each in terms),
    )


def _average(
    parts: Sequence[tuple[CaseMatrix, Positions]], entry: int, way: Averaging, contributions: Floats
) -> tuple[float, int]:
    """Fills in one entry's contributions. Returns its mean, and how many units it has."""
    width, found = len(contributions), []
    contributions[:] = 0
    for matrix, positions in parts:
        row = matrix.for_means[entry]
        if (has := np.abs(row) <= LARGEST).any():
            sizes = np.bincount(positions[has], minlength=width).astype(float)
            sums = np.bincount(positions[has], row[has], width)
            found.append((sums / np.maximum(sizes, 1), np.minimum(sizes, 1)) if way.by_group else (sums, sizes))
    if not found:
        return np.nan, 0
    totals = np.array([sizes.sum() for _, sizes in found])
    shares = np.full(len(found), 1 / len(found)) if way.by_phase else totals / totals.sum()
    means = np.array([sums.sum() for sums, _ in found]) / totals
    mean = float(shares @ means)
    for (sums, sizes), share, total, own_mean in zip(found, shares, totals, means, strict=True):
        if (count := np.count_nonzero(sizes)) > 1:  # the root undoes the bias of a spread around one's own mean
            contributions += (sums - own_mean * sizes) * (share / total * np.sqrt(count / (count - 1)))
        else:
            contributions += (sums - mean * sizes) * (share / total)
    return mean, int(np.count_nonzero(np.sum([sizes for _, sizes in found], axis=0)))


def _rounding(scores: Floats) -> float:
    """Returns how far the scores may have been rounded, by the most decimals that any has, and at least two."""
    exponents = [int(Decimal(repr(float(score))).as_tuple().exponent) for score in scores[np.isfinite(scores)]]
    return float(10.0 ** min([-2, *exponents]) / 2)


def _is_binary(matrix: CaseMatrix, entry: int) -> bool:
    """Tells whether the entry is right or wrong on each case, and nothing between."""
    row = matrix.for_means[entry]
    return matrix.for_means is matrix.values and bool(((row == 0) | (row == 1) | np.isnan(row)).all())


def _bounds(matrices: Sequence[CaseMatrix], entry: int) -> tuple[float, float]:
    """Returns the metric's own limits or, for a scorer's cases, the entry's lowest and highest."""
    limits = [
        matrix.bounds or (np.fmin.reduce(matrix.for_means[entry]), np.fmax.reduce(matrix.for_means[entry]))
        for matrix in matrices
    ]
    return float(np.fmin.reduce([low for low, _ in limits])), float(np.fmax.reduce([high for _, high in limits]))
