"""Ranks a board's entries on every case, and averages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from podium.analysis.estimates import Marks
from podium.analysis.files import CaseMatrix, Positions
from podium.analysis.statistics import Floats, case_ranks
from podium.api.leaderboard import Ties


@dataclass(frozen=True)
class MeanRanks:
    """Holds each entry's mean rank, and the ranks behind it, in which a baseline has none."""

    values: Floats  # a baseline has about that of the entry which it follows, since it may not change theirs
    matrices: list[CaseMatrix]
    incomplete: Positions  # the ranked entries that lack a case


def mean_ranks(matrices: Sequence[CaseMatrix], ranked: Marks, ascending: bool, ties: Ties) -> MeanRanks | None:
    """Goes by the cases for which some ranked entry has a score. Returns None if there is none."""
    baselines, of_ranks, cases = np.flatnonzero(~ranked), [], 0
    totals, lacking = np.zeros(int(ranked.sum())), np.zeros(int(ranked.sum()), bool)
    joined = np.zeros((len(baselines), len(totals) + 1))  # the totals if that baseline alone were ranked too
    for matrix in matrices:
        if matrix.values is None or not (used := ~np.isnan(matrix.values)[ranked].all(axis=0)).any():
            continue
        keys = _keys(matrix.values[np.ix_(ranked, used)], ascending)
        lacking |= np.isinf(keys).any(axis=1)
        for row, baseline in zip(joined, baselines, strict=True):
            row += case_ranks(np.vstack([keys, _keys(matrix.values[baseline, used], ascending)]), ties).sum(axis=1)
        keys = case_ranks(keys, ties)  # under the same name, which frees the keys
        totals, cases = totals + keys.sum(axis=1), cases + keys.shape[1]
        ranks = np.full((len(ranked), keys.shape[1]), np.nan)
        ranks[ranked] = keys
        units = [matrix.units[case] for case in np.flatnonzero(used)]
        of_ranks.append(replace(matrix, units=units, values=None, for_means=ranks, bounds=(1, len(totals))))
    if not cases:
        return None
    values = np.zeros(len(ranked))
    values[ranked] = [float(f"{total / cases:.13g}") for total in totals]
    places = (joined[:, :-1] <= joined[:, -1:]).sum(axis=1)
    followed = np.concatenate([[0], np.sort(values[ranked])])[places]
    is_tied = (joined[:, :-1] == joined[:, -1:]).any(axis=1)
    values[baselines] = np.where(is_tied, followed, np.nextafter(followed, np.inf))
    return MeanRanks(values, of_ranks, np.flatnonzero(ranked)[lacking])


def _keys(values: Floats, ascending: bool) -> Floats:
    """Changes the values in place, so that lower is better and a missing one is worst."""
    values *= 1 if ascending else -1
    values[np.isnan(values)] = np.inf
    return values
