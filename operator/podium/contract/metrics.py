"""Names the built-in metrics and their scores, and says which way each is better."""

from typing import Literal

MetricName = Literal[
    "accuracy",
    "balanced_accuracy",
    "f1",
    "f1_macro",
    "auc",
    "average_precision",
    "log_loss",
    "quadratic_kappa",
    "rmse",
    "mae",
    "r2",
    "pearson",
    "spearman",
]
LOWER_IS_BETTER: frozenset[MetricName] = frozenset({"log_loss", "rmse", "mae"})

FILE_SCORE = "score"  # the key of the score that a metric file gives
PRIVATE_PREFIX = "private_"  # participants see such a score only once the Phase has ended


def without_prefix(key: str) -> str:
    """Returns what a public score and its private counterpart have in common."""
    return key.casefold().removeprefix(PRIVATE_PREFIX)


def is_private_score(key: str) -> bool:
    """Ignores letter case, as a leaderboard's columns do when they take their scores."""
    return key.casefold().startswith(PRIVATE_PREFIX)
