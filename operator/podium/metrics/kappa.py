"""Works out how the quadratic kappa changes when each row is left out.

scikit-learn measures a disagreement in steps between the ratings that occur. So a row that alone has a rating takes a
step of the scale with it, and all higher ratings move down. A row can take two steps, which are `low` and `high` here.
"""

import numpy as np

from .columns import Array


def changes(truth: Array, predicted: Array) -> Array:
    """Returns NaN or infinity for a row without which only one rating is left."""
    steps = np.unique(np.concatenate([truth, predicted]), return_inverse=True)[1]
    (answer, guess), counts = np.split(steps, 2), np.bincount(steps)
    rows, none = len(truth), len(counts)  # no rating is above the step `none`, so to take it moves nothing
    first = np.where(counts[answer] == 1 + (answer == guess), answer, none)
    second = np.where(counts[guess] == 1, guess, none)
    low, high = np.minimum(first, second), np.maximum(first, second)

    own_answer, own_guess = (own - (own > low) - (own > high) for own in (answer, guess))
    observed = _squared_gaps(answer, guess, low, high, none) - (own_answer - own_guess) ** 2
    answers, answer_squares = _moments(answer, low, high, none)
    guesses, guess_squares = _moments(guess, low, high, none)
    squares = answer_squares - own_answer**2 + guess_squares - own_guess**2
    expected = squares - 2 * (answers - own_answer) * (guesses - own_guess) / (rows - 1)
    expected_of_all = np.sum(answer**2 + guess**2) - 2 * float(answer.sum()) * float(guess.sum()) / rows
    result: Array = np.sum((answer - guess) ** 2) / expected_of_all - observed / expected
    return result


def _above(steps: Array, weights: Array, none: int) -> Array:
    """Returns, for each step of the scale, the sum of the weights of the rows that are above it."""
    sums = np.bincount(steps, weights, none + 1)
    above: Array = sums.sum() - np.cumsum(sums)
    return above


def _moments(steps: Array, low: Array, high: Array, none: int) -> tuple[Array, Array]:
    """Returns the sum of all rows' steps, and of their squares, on the scale that each row leaves."""
    moved, shrinkage = _above(steps, np.ones(len(steps)), none), _above(steps, 2 * steps - 1, none)
    squares = np.sum(steps**2) - shrinkage[low] - shrinkage[high] + 2 * moved[high]
    return steps.sum() - moved[low] - moved[high], squares


def _squared_gaps(answer: Array, guess: Array, low: Array, high: Array, none: int) -> Array:
    """Returns the sum of all rows' squared disagreements, on the scale that each row leaves."""
    bottom, top = np.minimum(answer, guess), np.maximum(answer, guess)
    gaps = top - bottom
    shrinkage = _above(top, 2 * gaps - 1, none) - _above(bottom, 2 * gaps - 1, none)  # of the gaps that span a step
    sums: Array = np.sum(gaps**2) - shrinkage[low] - shrinkage[high]

    # A gap that spans both steps shrinks by two. The table that counts them is smaller than scikit-learn's own.
    takes_two = high < none
    lows, highs = np.sort(low[takes_two]), np.sort(high[takes_two])
    table = np.zeros((len(lows) + 1, len(highs) + 1), np.int32)
    np.add.at(table, (np.searchsorted(lows, bottom), len(highs) - np.searchsorted(highs, top)), 1)
    spanning = table.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    cells = np.searchsorted(lows, low[takes_two]), len(highs) - 1 - np.searchsorted(highs, high[takes_two])
    sums[takes_two] += 2 * spanning[cells]
    return sums
