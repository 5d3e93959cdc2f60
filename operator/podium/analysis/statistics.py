"""Ranks entries on each case, and turns resampled cases into intervals. In every matrix, a row is an entry."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from podium.api.leaderboard import Ties
from podium.rules.ranking import DENSE_TOLERANCE

Floats = NDArray[np.float64]

RESAMPLES = 2000
SEED = 1
_CELLS_AT_ONCE = 1_000_000
_FAR = 10  # standard errors
_ROUNDING = 1e-12  # scores that differ by less than this share of their size are equal


def case_ranks(keys: Floats, ties: Ties) -> Floats:
    """Returns each entry's rank on each case, from 1 for the lowest key. A missing one must be infinity."""
    entries, cases = keys.shape
    ranks, places, step = np.empty(keys.shape), np.arange(1.0, entries + 1), max(1, _CELLS_AT_ONCE // entries)
    for start in range(0, cases, step):
        part = np.ascontiguousarray(keys[:, start : start + step].T)
        order = np.argsort(part, axis=1)
        ordered = np.take_along_axis(part, order, axis=1)
        is_first = np.ones(part.shape, bool)
        is_first[:, 1:] = ordered[:, 1:] > ordered[:, :-1] + (DENSE_TOLERANCE if ties == "Dense" else 0)
        found = np.cumsum(is_first, axis=1) if ties == "Dense" else np.maximum.accumulate(is_first * places, axis=1)
        if ties == "Average":
            last = np.where(np.roll(is_first, -1, axis=1), places, np.inf)
            found = (found + np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]) / 2
        np.put_along_axis(ranks[:, start : start + step].T, order, found, axis=1)
    return ranks


def resampled_errors(contributions: Floats) -> Floats:
    """Returns how far each entry's score moves in each resample. All entries get the same resamples.

    A column of `contributions` is a case or a group, and holds what it adds to each score beyond the average.
    """
    units = contributions.shape[1]
    random = np.random.RandomState(SEED)  # unlike a Generator's, its numbers are the same in every NumPy
    errors, step = np.empty((len(contributions), RESAMPLES)), max(1, 2 * _CELLS_AT_ONCE // units)
    for start in range(0, RESAMPLES, step):
        drawn = random.randint(units, size=(min(step, RESAMPLES - start), units), dtype=np.int32)
        drawn += units * np.arange(len(drawn), dtype=np.int32)[:, None]  # so that one count serves all resamples
        counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
        errors[:, start : start + step] = contributions @ counts.T
    return errors


def rank_intervals(keys: Floats, errors: Floats, units: int, level: float) -> list[tuple[int, int]]:
    """Returns each entry's best and worst rank, where a lower key is better.

    This is the marginal confidence set of Mogstad, Romano, Shaikh and Wilhelm, in one step: an entry's differences from
    all others get simultaneous intervals, and those that leave out zero are counted.
    """
    widening, intervals = _widening(errors.shape, units), []
    for key, own in zip(keys, errors, strict=True):
        deviations = np.abs(errors - own)
        spread = np.sqrt(np.einsum("ij,ij->i", deviations, deviations) / RESAMPLES)
        deviations *= widening
        deviations /= np.where(spread > 0, spread, 1)[:, None]
        margin = np.quantile(deviations.max(axis=0), level) * spread + _ROUNDING * np.abs(key)
        intervals.append((1 + int((keys < key - margin).sum()), len(keys) - int((keys > key + margin).sum())))
    return intervals


def erratic(keys: Floats, errors: Floats) -> NDArray[np.bool_]:
    """Marks the entries that are far behind, and whose scores move far more than is usual on this board.

    One wild prediction does that, and no test of means can then tell the entry from the leader.
    """
    spreads = errors.std(axis=1)
    usual = np.quantile(spreads[spreads > 0], 0.25, method="lower") if spreads.any() else np.inf
    return np.asarray((spreads > _FAR * usual) & (keys - keys.min() > _FAR * usual))


def score_intervals(scores: Floats, errors: Floats, units: int, level: float) -> Floats:
    """Returns the lowest and the highest value of each entry's score, by the percentiles of its resamples."""
    widened = errors * _widening((1, RESAMPLES), units)
    low, high = np.quantile(widened, [(1 - level) / 2, (1 + level) / 2], axis=1)
    return np.column_stack([scores + np.minimum(low, 0), scores + np.maximum(high, 0)])


def wilson_interval(share: float, cases: int, level: float) -> tuple[float, float]:
    """Returns the interval for a share of right answers. Resampling would give a perfect score no width."""
    z2 = NormalDist().inv_cdf((1 + level) / 2) ** 2 / cases
    half = math.sqrt(z2 * share * (1 - share) + z2 * z2 / 4)
    return max(0.0, (share + z2 / 2 - half) / (1 + z2)), min(1.0, (share + z2 / 2 + half) / (1 + z2))


def rounded(low: float, high: float) -> tuple[float, float]:
    """Rounds outward, to three digits of the width. Further digits are chance, and could help to probe the answers."""
    if not high - low > _ROUNDING * max(abs(low), abs(high), 1e-200):
        return low, high
    digits = 2 - math.floor(math.log10(high - low))
    scale = 10.0**digits
    return round(math.floor(low * scale + 1e-6) / scale, digits), round(math.ceil(high * scale - 1e-6) / scale, digits)


def _widening(shape: tuple[int, ...], units: int) -> Floats:
    """Returns factors that turn normal errors into Student's, since few cases tell their own spread only roughly."""
    return np.sqrt((units - 1) / np.random.RandomState(SEED + 1).chisquare(units - 1, shape))
