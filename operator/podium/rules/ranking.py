"""Computes ranks, and the columns that are derived from other columns."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from decimal import Decimal

from podium.api.leaderboard import Column, Computed, Ties

Values = Sequence[float | None]

DENSE_TOLERANCE = 1e-12  # CodaLab's


def sort_keys(values: Values, column: Column) -> list[float]:
    """Returns a key for each value, such that lower is better. A missing value is worst in either direction."""
    sign = 1 if column.ascending else -1
    return [math.inf if value is None else sign * value for value in values]


def ranks(keys: Sequence[float], ties: Ties) -> list[float]:
    """Returns the rank of each key, from 1 for the lowest."""
    tolerance = DENSE_TOLERANCE if ties == "Dense" else 0
    ordered = sorted(keys)
    rank_of: dict[float, float] = {}
    ahead = groups = 0
    while ahead < len(ordered):
        end = bisect_right(ordered, ordered[ahead] + tolerance, ahead)
        groups += 1
        rank = groups if ties == "Dense" else ahead + 1 if ties == "Min" else (ahead + 1 + end) / 2
        for key in ordered[ahead:end]:
            rank_of[key] = rank
        ahead = end
    return [rank_of[key] for key in keys]


def compute(computed: Computed, inputs: Sequence[tuple[Column, Values]]) -> list[float | None]:
    """Returns a computed column's value for each entry, given the values of its input columns."""
    weights = computed.weights or [1.0] * len(inputs)
    series: Sequence[Values] = [
        ranks(sort_keys(values, column), computed.ties) if computed.uses_ranks else values for column, values in inputs
    ]
    return [_combine(computed, row, weights) for row in zip(*series, strict=True)]


def _combine(computed: Computed, row: Values, weights: Sequence[float]) -> float | None:
    values = [value for value in row if value is not None]
    if len(values) < len(row):  # a mean of what is left would reward crashing on the hard task
        return None
    if computed.function in ("Min", "Max"):
        return min(values) if computed.function == "Min" else max(values)
    if computed.function == "MeanReciprocalRank":
        values = [1 / value for value in values]
    terms = zip(weights, values, strict=True)
    if min(values) < 0 < max(values):  # in binary, 0.1 + 0.2 - 0.3 leaves a remainder that rounding would keep
        total = float(sum(Decimal(str(weight)) * Decimal(str(value)) for weight, value in terms))
    else:
        total = sum(weight * value for weight, value in terms)
    if computed.function.startswith("Mean"):
        total /= sum(weights)
    # Without rounding, the order of addition would separate entries that are equal.
    return float(f"{total:.13g}") if math.isfinite(total) else None


badness = sort_keys  # its released name
