"""Compares the board's order with others: by the mean, median and mean rank of the cases, and the public one.

It keeps only ranks, since a median is often the value of one case.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from podium.analysis.estimates import Marks
from podium.analysis.files import CaseMatrix
from podium.analysis.mean_ranks import mean_ranks
from podium.analysis.statistics import Floats
from podium.api.leaderboard import Column, Row, Ties
from podium.cli.report.ranking import Results
from podium.cli.report.wording import NO_CASES, Missing


@dataclass(frozen=True)
class Order:
    """Holds other ranks for the board's ranked rows."""

    name: str
    ranks: list[int]
    tau: float | None  # Kendall's tau-b against the board. None if either order is one tie


@dataclass(frozen=True)
class Aggregations:
    """Holds the orders that other ways to sum up a column's cases give."""

    column: Column
    orders: list[Order]
    incomplete: int  # how many entries lack a case
    ties: list[Ties]
    combines: str | None  # with several scores: whether their "values" or their "ranks" are weighted


@dataclass(frozen=True)
class PublicRanks:
    """Holds the rows that have a public rank too."""

    rows: list[Row]
    tau: float | None


@dataclass(frozen=True)
class _Score:
    """Holds the cases of one of the scores of which a column is made."""

    matrices: list[CaseMatrix]
    weight: float
    ascending: bool
    ties: Ties

    def keys(self, ranked: Marks) -> tuple[Floats, Marks]:
        """Returns all Phases' cases side by side, such that lower is better, and which entries lack some."""
        parts, lacking = [], np.zeros(int(ranked.sum()), bool)
        for matrix in self.matrices:
            assert matrix.values is not None, "only such are aggregated"
            keys = matrix.values[ranked] * (1 if self.ascending else -1)
            if (keys := keys[:, ~np.isnan(keys).all(axis=0)]).size:
                lacking |= np.isnan(keys).any(axis=1)
                parts.append(np.where(np.isnan(keys), np.nanmax(keys), keys))
        return np.hstack(parts), lacking


def aggregations(results: Results) -> Aggregations | Missing:
    """Goes by the column that orders the board or, if that is not made of cases, the one that has intervals."""
    if len(results.ranked) < 2:
        return Missing("only one entry is ranked")
    if not (analysis := results.analysis):
        return NO_CASES
    request, ranked = analysis.request, analysis.ranked
    if not (target := next((each for each in (request.order, request.shown) if each and each.weights), None)):
        return Missing("the column that orders the board is not a mean over cases")
    terms = [term for term in request.terms if term.column in target.weights]
    by_ranks, scores, means, medians, ranks = any(term.ties for term in terms), [], [], [], []
    lacking = np.zeros(int(ranked.sum()), bool)
    for term in terms:
        if any(matrix.values is None for matrix in analysis.matrices(term)):
            return Missing(f"a single case has no {term.key} of its own: the metric exists only for many together")
        own = results.column(term.column).ascending if by_ranks else target.ascending
        ascending = term.ascending if term.ties else own
        score = _Score(analysis.matrices(term), target.weights[term.column], ascending, term.ties or "Average")
        if not (found := mean_ranks(score.matrices, ranked, ascending, score.ties)):
            return NO_CASES
        keys, own_lacking = score.keys(ranked)
        lacking |= own_lacking
        scores.append(score)
        means.append(keys.mean(axis=1))
        medians.append(np.median(keys, axis=1))
        ranks.append(found.values[ranked])

    # Scores that the board joins by their ranks need not share a scale, so their means are joined that way too.
    scaled: Callable[[Floats], Floats] = (lambda keys: _ranks(keys, "average")) if by_ranks else (lambda keys: keys)
    rows = (np.cumsum(ranked) - 1)[results.positions]
    orders = []
    for name, parts in (("Mean", map(scaled, means)), ("Median", map(scaled, medians)), ("Mean rank", iter(ranks))):
        total = np.sum([score.weight * part for score, part in zip(scores, parts, strict=True)], axis=0)
        places = [int(rank) for rank in _ranks(total[rows], "min")]
        orders.append(Order(name, places, _tau([row.rank for row in results.ranked], places)))
    combines = None if len(scores) == 1 else "ranks" if by_ranks else "values"
    ties = sorted({score.ties for score in scores})
    return Aggregations(results.column(target.column), orders, int(lacking.sum()), ties, combines)


def public_ranks(results: Results) -> PublicRanks | Missing:
    if not results.board.has_public_board:
        return Missing("this board has no separate public order")
    if not (rows := [row for row in results.ranked if row.public_rank is not None]):
        return Missing("no entry could be ranked on the public board")
    return PublicRanks(rows, _tau([row.rank for row in rows], [row.public_rank for row in rows]))


def _ranks(keys: Floats, method: str) -> Floats:
    """Rounds first, so that the order in which equal cases were added up breaks no tie."""
    return np.asarray(stats.rankdata([float(f"{key:.13g}") for key in keys], method), float)


def _tau(ranks: Sequence[int | None], others: Sequence[int | None]) -> float | None:
    return float(stats.kendalltau(ranks, others).statistic) if min(len(set(ranks)), len(set(others))) > 1 else None
