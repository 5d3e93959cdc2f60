"""Derives from a Phase's metric its default leaderboard, and the direction of the columns that show that metric."""

from collections.abc import Mapping

from podium.api.competition import Competition
from podium.api.leaderboard import Choose, Column, Leaderboard
from podium.api.phase import Phase
from podium.api.programs import Metric
from podium.contract.metrics import LOWER_IS_BETTER, without_prefix
from podium.rules.board import parents_of, stated_leaderboard

DEFAULT_FINALS = 2  # as on Kaggle


def metric_of(phase: Phase | None) -> Metric | None:
    return phase.spec.scoring.metric if phase and phase.spec.scoring else None


def leaderboard_with_metrics(phase: Phase, competition: Competition, phases: Mapping[str, Phase]) -> Leaderboard | None:
    """Returns what the Phase's `leaderboard` is to be. That is its own, unless a metric has something to add."""
    if stated := stated_leaderboard(phase, competition):
        directed = _with_directions(stated, phase, phases)
        return phase.spec.leaderboard if directed == stated else directed
    metric = metric_of(phase)
    if metric and not any(stated_leaderboard(parent, competition) for parent in parents_of(phase, phases.values())):
        return default_leaderboard(metric)
    return None


def default_leaderboard(metric: Metric) -> Leaderboard:
    keys = [metric.key, *([metric.private_key] if metric.usage else [])]
    columns = [Column(name=key, order="Ascending" if metric.ascending else None) for key in keys]
    if not metric.usage:
        return Leaderboard(columns=columns)
    choose = Choose(count=DEFAULT_FINALS, fill_by=metric.key)
    return Leaderboard(entry="Chosen", choose=choose, sort_by=metric.private_key, columns=columns)


def lower_is_better(column: Column, phase: Phase, phases: Mapping[str, Phase]) -> bool | None:
    """Returns the direction of the metric that a column of the Phase's board shows, or None if it shows none."""
    key, source = without_prefix(column.key), phases.get(column.phase or phase.name)
    if not source or (source.spec.extends and not source.spec.scoring):
        return key in LOWER_IS_BETTER or None  # so that deleting a child or a base does not turn the board over
    metric = metric_of(source)
    return metric.ascending if metric and metric.key == key else None


def _with_directions(board: Leaderboard, phase: Phase, phases: Mapping[str, Phase]) -> Leaderboard:
    """Sets `order` where none is stated and lower is better: for a metric, and for what is computed from such alone."""
    ascending: set[str] = set()
    over_cases = any(column.over_cases for column in board.columns)  # earlier boards keep a Descending Mean of ranks
    for column in board.needed_for([column.name for column in board.columns]):
        if not column.computed:
            is_ascending = bool(lower_is_better(column, phase, phases))
        elif column.computed.uses_ranks:
            is_ascending = over_cases and column.ascending
        else:
            is_ascending = ascending.issuperset(column.inputs)
        if is_ascending and column.order != "Descending":
            ascending.add(column.name)
    columns = [
        column.model_copy(update={"order": "Ascending"}) if column.name in ascending else column
        for column in board.columns
    ]
    return board.model_copy(update={"columns": [_with_case_order(one, columns, phase, phases) for one in columns]})


def _with_case_order(column: Column, columns: list[Column], phase: Phase, phases: Mapping[str, Phase]) -> Column:
    """Sets `caseOrder` where none is stated, and a column or a metric has that score.

    The column may be on this board or on a child's, and may have the score's public or private counterpart.
    """
    if not column.computed or not column.over_cases or column.computed.case_order:
        return column
    names = [column.phase] if column.phase else [phase.name, *(child.phase for child in phase.spec.children)]
    runs = [phases[name] for name in names if name in phases]
    others = [*columns, *(one for run in runs if run.spec.leaderboard for one in run.spec.leaderboard.columns)]
    directions = [
        *(lower_is_better(column, run, phases) for run in runs),
        *(
            one.ascending
            for one in others
            if not one.computed and without_prefix(one.key) == without_prefix(column.key)
        ),
    ]
    if (ascending := next((direction for direction in directions if direction is not None), None)) is None:
        return column
    order = "Ascending" if ascending else "Descending"
    return column.model_copy(update={"computed": column.computed.model_copy(update={"case_order": order})})
