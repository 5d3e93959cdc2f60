"""Scores each row of one column by itself, for the metrics where that has a meaning."""

from collections.abc import Callable

import numpy as np

from .columns import Array


def placements(truth: Array, predicted: Array) -> Array:
    """Returns the share of the other class that each row is correctly ordered against. Ties count half."""
    levels, is_positive = np.unique(predicted, return_inverse=True)[1], truth == 1
    positives, negatives = (np.bincount(levels, marks) for marks in (is_positive, ~is_positive))
    negatives_below = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    positives_above = (positives.sum() - np.cumsum(positives) + positives / 2) / positives.sum()
    shares: Array = np.where(is_positive, negatives_below[levels], positives_above[levels])
    return shares


def _hits(truth: Array, predicted: Array) -> Array:
    return np.asarray(truth == predicted, np.float64)


def _errors(truth: Array, predicted: Array) -> Array:
    return np.asarray(np.abs(truth - predicted), np.float64)


def _losses(truth: Array, predicted: Array) -> Array:
    least = np.finfo(np.float64).eps  # scikit-learn clips there, so that a sure mistake has a finite loss
    losses: Array = -np.log(np.clip(np.where(truth == 1, predicted, 1 - predicted), least, 1 - least))
    return losses


ROW_SCORES: dict[str, Callable[[Array, Array], Array]] = {
    "accuracy": _hits,
    "auc": placements,
    "log_loss": _losses,
    "mae": _errors,
    "rmse": _errors,
}
