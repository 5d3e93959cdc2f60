"""Checks the cases.csv that scoring wrote, if it wrote one."""

import math
from collections.abc import Mapping

from podium.contract import cases
from podium.contract.plan import Plan
from podium.contract.reasons import Failure
from podium.referee.trees import Tree


def check(plan: Plan, output: Tree, scores: Mapping[str, float]) -> tuple[dict[str, float], str]:
    """Returns the scores to add, and a note for the run's message. It raises only if a leaderboard uses cases.

    A score that the board ranks over cases, and that the scores file lacks, becomes their mean. That picks which of a
    participant's Submissions is their best.
    """
    if not (names := sorted(name for name in output.top_files() if name.lower() == cases.FILE)):
        return {}, ""
    try:
        with output.open((names[-1],)) as file:
            table = cases.parse(file.read(cases.MAX_BYTES + 1), [*scores, *(plan.cases or ())])
    except Failure as failure:
        if plan.cases is not None:
            raise
        return {}, f"{cases.cause_of(failure)}, so it is not used."
    means = {}
    for key in plan.cases or ():
        values = [value for value in table.scores.get(key.casefold(), ()) if not math.isnan(value)]
        if values and key not in scores:
            means[key] = math.fsum(values) / len(values)
    return means, ""
