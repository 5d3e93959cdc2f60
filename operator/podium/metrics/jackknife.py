"""Computes jackknife pseudo-values, from how the score of one column changes when each row is left out.

Each metric's function returns those changes for all rows at once. It gives NaN or infinity for a row without which the
metric is undefined. Where the score has a rule for such rows, as for an F1 with no positives, that rule holds here too.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from . import kappa
from .columns import Array
from .row_scores import placements

_LARGEST_CHANGE = 1e290  # a million such changes, each times a million, still have a finite sum


def pseudo_values(name: str, pairs: Iterable[tuple[Array, Array]], score: float) -> Array:
    """Returns n·θ - (n-1)·θ₍₋ᵢ₎ for each row, shifted to the mean `score`. θ is the mean over the pairs of columns."""
    total, count = np.zeros(1), 0
    for truth, predicted in pairs:
        with np.errstate(all="ignore"):
            changes = CHANGES[name](truth, predicted)
        # A row that the metric cannot do without, such as the only positive, counts as changing nothing.
        # No other sample could lack it and still have a score.
        total, count = total + np.where(np.abs(changes) < _LARGEST_CHANGE, changes, 0.0), count + 1
    values: Array = score + (total.mean() - total) * ((len(total) - 1) / count)
    return values


def _sums_without(terms: Array) -> Array:
    """Returns the sum of all terms but each one. None may be negative."""
    sums: Array = terms.sum() - terms
    largest = terms.argmax()
    sums[largest] = np.delete(terms, largest).sum()  # an outlier would leave only rounding errors
    return sums


def _centred(values: Array) -> Array:
    """Subtracts the mean. One of the values goes first, so that a large offset costs no digits."""
    shifted = values - values[0]
    centred: Array = shifted - shifted.mean()
    return centred


def _products_without(first: Array, second: Array) -> Array:
    """Returns, without each row, the sum of products about the others' means. The arguments must be centred."""
    rows, products = len(first), first * second
    sums: Array = products.sum() - products * rows / (rows - 1)
    return sums


def _rmse(truth: Array, predicted: Array) -> Array:
    squares = (truth - predicted) ** 2
    changes: Array = np.sqrt(_sums_without(squares) / (len(truth) - 1)) - np.sqrt(squares.mean())
    return changes


def _r2(truth: Array, predicted: Array) -> Array:
    squares, centred = (truth - predicted) ** 2, _centred(truth)
    spreads, outlier = _products_without(centred, centred), np.abs(centred).argmax()
    spreads[outlier] = np.sum(_centred(np.delete(truth, outlier)) ** 2)  # as it may hold all of the spread
    changes: Array = squares.sum() / np.sum(centred**2) - _sums_without(squares) / spreads
    return changes


def _standardised(values: Array) -> Array:
    """Returns the values with a mean of 0 and a sum of squares of 1, or NaN if they are all equal."""
    centred = _centred(values)
    centred /= np.abs(centred).max()  # or else tiny values would have squares of 0
    scaled: Array = centred / np.sqrt(np.sum(centred**2))
    return scaled


def _pearson(truth: Array, predicted: Array) -> Array:
    if len(truth) < 3 or not np.ptp(predicted):  # one row has no correlation, and equal predictions always score 0
        return np.zeros(len(truth))
    x, y = _standardised(truth), _standardised(predicted)
    without: Array = _products_without(x, y) / np.sqrt(_products_without(x, x) * _products_without(y, y))
    for outlier in {np.abs(x).argmax(), np.abs(y).argmax()}:  # each may hold all of its column's spread
        answers, others = np.delete(truth, outlier), np.delete(predicted, outlier)
        without[outlier] = np.sum(_standardised(answers) * _standardised(others)) if np.ptp(others) else 0.0
    return without - float(np.sum(x * y))


def _spearman(truth: Array, predicted: Array) -> Array:
    """Uses the influence function, since leaving a row out moves the ranks of the others.

    The score is the correlation of the mid-ranks. More weight on a row adds its own term to each moment of those, and
    raises the rank of each row above it, and by half that of each row that it ties with.
    """
    rows = len(truth)
    if not np.ptp(predicted):  # equal predictions always score 0
        return np.zeros(rows)

    def above(levels: Array, weights: Array) -> Array:
        sums = np.bincount(levels, weights) / rows
        shares: Array = (sums.sum() - np.cumsum(sums) + sums / 2)[levels]
        return shares

    x_levels, y_levels = (np.unique(values, return_inverse=True)[1] for values in (truth, predicted))
    x, y = (0.5 - above(levels, np.ones(rows)) for levels in (x_levels, y_levels))
    x_variance, y_variance = np.mean(x * x), np.mean(y * y)
    on_covariance = x * y + above(x_levels, y) + above(y_levels, x)
    on_variances = (x * x + 2 * above(x_levels, x)) / x_variance + (y * y + 2 * above(y_levels, y)) / y_variance
    influence = (on_covariance - np.mean(x * y) * on_variances / 2) / np.sqrt(x_variance * y_variance)
    changes: Array = (influence.mean() - influence) / (rows - 1)
    return changes


def _ratios(numerators: Array, denominators: Array) -> Array:
    """Divides by counts. Where a count is 0, so are its numerator and the result."""
    ratios: Array = numerators / np.maximum(denominators, 1)
    return ratios


def _f1(truth: Array, predicted: Array) -> Array:
    hits, sizes = 2.0 * truth * predicted, truth + predicted.astype(np.float64)
    changes: Array = _ratios(hits.sum() - hits, sizes.sum() - sizes) - _ratios(hits.sum(), sizes.sum())
    return changes


def _f1_macro(truth: Array, predicted: Array) -> Array:
    """A class counts while any answer or prediction has it."""
    codes = pd.factorize(np.concatenate([truth, predicted]))[0]
    (answer, guess), is_hit = np.split(codes, 2), truth == predicted
    sizes = np.bincount(codes)
    hits = 2 * np.bincount(answer, is_hit, len(sizes))
    scores = hits / sizes
    # A hit takes two from the size of its class, and a miss takes one from each of two classes.
    after_hit, after_miss = _ratios(hits - 2, sizes - 2) - scores, _ratios(hits, sizes - 1) - scores
    gains = np.where(is_hit, after_hit[answer], after_miss[answer] + after_miss[guess])
    lost = np.where(is_hit, sizes[answer] == 2, (sizes[answer] == 1).astype(int) + (sizes[guess] == 1))
    changes: Array = (scores.sum() + gains) / (len(sizes) - lost) - scores.mean()
    return changes


def _balanced_accuracy(truth: Array, predicted: Array) -> Array:
    """A class counts while any answer has it."""
    answer, is_hit = pd.factorize(truth)[0], truth == predicted
    sizes, hits = np.bincount(answer), np.bincount(answer, is_hit)
    recalls = hits / sizes
    gains = _ratios(hits[answer] - is_hit, sizes[answer] - 1) - recalls[answer]
    changes: Array = (recalls.sum() + gains) / (len(sizes) - (sizes[answer] == 1)) - recalls.mean()
    return changes


def _auc(truth: Array, predicted: Array) -> Array:
    """The score is the mean placement of either class, and no row's placement depends on its own class's rows."""
    values, is_positive = placements(truth, predicted), truth == 1
    peers = np.where(is_positive, is_positive.sum(), (~is_positive).sum()) - 1
    changes: Array = (values[is_positive].mean() - values) / peers
    return changes


def _average_precision(truth: Array, predicted: Array) -> Array:
    """The score is the mean, over positives, of the precision at their level. A row counts from its own level down."""
    levels, is_positive = np.unique(-predicted, return_inverse=True)[1], truth == 1
    positives = np.bincount(levels, is_positive)
    found, taken = np.cumsum(positives), np.cumsum(np.bincount(levels))
    terms = positives * found / taken

    def changes_for(label: int) -> Array:
        precisions = _ratios(found - label, taken - 1)
        gains = np.cumsum((positives * precisions - terms)[::-1])[::-1] - label * precisions
        changes: Array = (gains + label * terms.sum() / found[-1]) / (found[-1] - label)
        return changes

    return np.where(is_positive, changes_for(1)[levels], changes_for(0)[levels])


CHANGES: dict[str, Callable[[Array, Array], Array]] = {
    "auc": _auc,
    "average_precision": _average_precision,
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "f1_macro": _f1_macro,
    "pearson": _pearson,
    "quadratic_kappa": kappa.changes,
    "r2": _r2,
    "rmse": _rmse,
    "spearman": _spearman,
}
