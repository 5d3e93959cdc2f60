"""Works out what a leaderboard needs from its entries' cases."""

from collections.abc import Iterator, Sequence

from podium.api.analysis import BoardRequest, Target, Term
from podium.api.common import digest
from podium.api.leaderboard import Column, Leaderboard
from podium.contract.metrics import PRIVATE_PREFIX, is_private_score, without_prefix
from podium.rules.entries import Entry
from podium.rules.visibility import public_columns


def interval_column(leaderboard: Leaderboard) -> Column:
    """Returns the column whose values get intervals. It is private if the order is, and then only."""
    order = leaderboard.needed_for(leaderboard.sort_names[:1])[-1]
    if not leaderboard.uncertainty or not (score := leaderboard.uncertainty.score):
        return order
    public = public_columns(leaderboard)
    alike = [column for column in leaderboard.named_by(score) if (column.name in public) == (order.name in public)]
    alike = [column for column in alike if without_prefix(column.name) == without_prefix(score)] or alike
    return alike[0] if len(alike) == 1 else order


def assumptions(leaderboard: Leaderboard) -> Iterator[str]:
    """Tells the organiser where the board's settings leave Podium to guess."""
    for column in leaderboard.columns:
        if column.computed and column.over_cases and not column.computed.case_order:
            yield (
                f"Column {column.name!r} takes a higher {column.over_cases} for better, since nothing says which is. "
                "Set its caseOrder: Descending for that, or Ascending for a distance or an error."
            )
    if leaderboard.uncertainty and (score := leaderboard.uncertainty.score):
        column, named = interval_column(leaderboard), leaderboard.named_by(score)
        scores = [each for each in leaderboard.needed_for([column.name]) if not each.computed]
        if column not in named and not (scores and (not named or all(each in named for each in scores))):
            yield (
                f"uncertainty.score is {score!r}, which is no single column, so low and high are about "
                f"{column.name!r}. Set it to a column's name, such as that of a Mean over the children."
            )


def request_for(
    leaderboard: Leaderboard, phase: str, children: Sequence[str], standing: Sequence[Entry]
) -> BoardRequest:
    """Returns the request for a board that uses cases. `children` are those of its Phase."""
    uncertainty, columns = leaderboard.uncertainty, {column.name: column for column in leaderboard.columns}
    order = shown = None
    if uncertainty:
        order, shown = (
            Target(column=column.name, ascending=column.ascending, weights=_weights(columns, column) or {})
            for column in (columns[leaderboard.sort_names[0]], interval_column(leaderboard))
        )
    names = {column.name for column in leaderboard.columns if column.over_cases}
    names.update(name for target in (order, shown) if target for name in target.weights)
    terms = [_term(leaderboard, columns[name], phase, children, standing) for name in sorted(names)]
    runs = {run for term in terms for run in (term.phase, *term.children)}
    choose = leaderboard.choose.json_dict() if leaderboard.choose else None
    return BoardRequest(
        view=digest([leaderboard.sort_names, leaderboard.entry, choose]),
        submissions=[entry.name for entry in standing],
        baselines=[entry.baseline for entry in standing],
        folders=[{run: folder for run, folder in entry.folders if run in runs} for entry in standing],
        terms=terms,
        level=uncertainty.level if uncertainty else None,
        order=order,
        shown=shown,
    )


def _term(
    leaderboard: Leaderboard, column: Column, phase: str, children: Sequence[str], standing: Sequence[Entry]
) -> Term:
    source, key = column.phase or phase, column.key.casefold()
    of_children = list(children) if source == phase else []
    if computed := column.computed:
        ascending = computed.case_order == "Ascending"
        return Term(
            column=column.name, key=key, phase=source, children=of_children, ties=computed.ties, ascending=ascending
        )
    other_key = None
    if leaderboard.uncertainty and (score := leaderboard.uncertainty.score):
        # It may name the cases of this column. A public column never gets private ones.
        heading = (PRIVATE_PREFIX if is_private_score(key) else "") + without_prefix(score)
        if not (named := leaderboard.named_by(score)):
            key = heading
        elif column in named and heading != key:
            other_key = heading
    scores = [(entry.scores or {}).get(source, {}).get(column.key) for entry in standing]
    return Term(column=column.name, key=key, other_key=other_key, phase=source, children=of_children, scores=scores)


def _weights(columns: dict[str, Column], column: Column) -> dict[str, float] | None:
    """Returns the column as a weighted sum of those that have cases, or None if it is none."""
    if not column.computed or column.over_cases:
        return {column.name: 1}
    if column.computed.function not in ("Mean", "Sum"):
        return None
    stated = column.computed.weights or [1.0] * len(column.inputs)
    divisor = sum(stated) if column.computed.function == "Mean" else 1
    weights: dict[str, float] = {}
    for name, weight in zip(column.inputs, stated, strict=True):
        if (inner := _weights(columns, columns[name]) if weight else {}) is None:
            return None
        for leaf, share in inner.items():
            weights[leaf] = weights.get(leaf, 0) + share * weight / divisor
    return weights
