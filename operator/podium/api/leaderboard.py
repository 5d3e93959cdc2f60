"""Defines a leaderboard's settings and its rows."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from podium.api.common import Model, Name, rules
from podium.contract.metrics import without_prefix

ColumnName = Annotated[str, Field(min_length=1, max_length=200)]
Function = Literal["Mean", "Sum", "Min", "Max", "MeanRank", "SumOfRanks", "MeanReciprocalRank"]
Ties = Literal["Min", "Average", "Dense"]


class Computed(Model):
    """Says how a column is calculated from other columns, or from the scores for each case."""

    model_config = rules(
        ("has(self.of) != has(self.overCases)", "set of or overCases"),
        ("!has(self.overCases) || self.function == 'MeanRank'", "overCases goes with MeanRank"),
        ("!has(self.caseOrder) || has(self.overCases)", "caseOrder goes with overCases"),
        (
            "!has(self.weights) || has(self.of) && size(self.weights) == size(self.of)",
            "give one weight for each column in `of`",
        ),
        ("!has(self.weights) || !(self.function in ['Min', 'Max'])", "Min and Max take no weights"),
    )

    function: Function
    """The first four work on the columns' values, the others on the entry's ranks in them."""
    of: Annotated[list[ColumnName], Field(min_length=1, max_length=200)] | None = None
    """The names of other columns."""
    over_cases: ColumnName | None = None
    """A column of the scorer's cases.csv. The standing entries are ranked on each case, and a missing one ranks last.
    On a parent's board, these are the cases of all its children, unless the column names a `phase`."""
    case_order: Literal["Ascending", "Descending"] | None = None
    """With `overCases`: Ascending means that a lower score on a case is better. Default: the order of the column or
    the metric with that score, or else Descending."""
    weights: Annotated[list[Annotated[float, Field(ge=0)]], Field(max_length=200)] | None = None
    """One for each column. Default: all 1."""
    ties: Ties = "Min"
    """The ranks of equal values: Min gives 1, 1, 3; Average 1.5, 1.5, 3; Dense, as on CodaLab, 1, 1, 2."""

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        if (self.of is None) == (self.over_cases is None):
            raise ValueError("set of or overCases")
        if self.weights is not None and (len(self.weights) != len(self.of or ()) or not any(self.weights)):
            raise ValueError("give one weight for each column in `of`, not all of them 0")
        return self

    @property
    def uses_ranks(self) -> bool:
        return "Rank" in self.function


class Column(Model):
    """Describes one column of a leaderboard."""

    model_config = rules(
        (
            "!has(self.computed) || !(has(self.score) || has(self.phase) && !has(self.computed.overCases))",
            "a computed column has no score or phase",
        )
    )

    name: ColumnName
    """Its key in the board's rows."""
    score: ColumnName | None = None
    """The key in the scores file. Default: `name`."""
    phase: Name | None = None
    """The child Phase whose score it is. Default: the Submission's own."""
    computed: Computed | None = None
    """Calculates it from other columns."""
    order: Literal["Ascending", "Descending"] | None = None
    """Ascending means that lower is better. Default: Descending, but Ascending for MeanRank and SumOfRanks."""
    label: Annotated[str, Field(max_length=200)] | None = None
    """Its heading. Default: `name`."""
    group: Annotated[str, Field(max_length=200)] | None = None
    """A heading that it shares with its neighbours."""
    precision: Annotated[int, Field(ge=0, le=15)] = 4
    """Decimals shown. Ranking always uses the full value."""
    hidden: bool = False
    """Participants never see it. It can still order the board."""

    @property
    def key(self) -> str:
        return self.over_cases or self.score or self.name

    @property
    def over_cases(self) -> str | None:
        return self.computed.over_cases if self.computed else None

    @property
    def inputs(self) -> list[str]:
        """Returns the columns that it is computed from. One that has none reads a run's scores, or its cases."""
        return (self.computed and self.computed.of) or []

    @property
    def ascending(self) -> bool:
        if self.order:
            return self.order == "Ascending"
        return self.computed is not None and self.computed.function in ("MeanRank", "SumOfRanks")


class Choose(Model):
    """Lets each participant pick several finals, of which the best stands."""

    count: Annotated[int, Field(ge=1, le=100)] = 1
    """How many finals each participant has."""
    fill_by: ColumnName
    """A public column. Finals that a participant has not picked are their best Submissions in it."""


class Uncertainty(Model):
    """Asks for confidence intervals of each entry's rank and score, from resampling the cases."""

    score: ColumnName | None = None
    """The score that `low` and `high` are about, as a column or cases.csv names it. On a board that private scores
    order, its `private_` counterpart. Default: the column that orders the board."""
    level: Annotated[float, Field(ge=0.5, le=0.99)] = 0.95
    """How often such an interval holds the truth."""


class Leaderboard(Model):
    """Says which Submissions a leaderboard lists, with which columns and in what order."""

    model_config = rules(
        ("!has(self.sortBy) || self.columns.exists(c, c.name == self.sortBy)", "sortBy must name a column"),
        ("!has(self.choose) || self.entry == 'Chosen'", "choose goes with entry: Chosen"),
        (
            "!has(self.choose) || self.columns.exists(c, c.name == self.choose.fillBy)",
            "choose.fillBy must name a column",
        ),
    )

    entry: Literal["Best", "Last", "All", "Chosen"] = "Best"
    """Which of a participant's successful Submissions are on the board. Last goes by the time submitted."""
    choose: Choose | None = None
    """With `entry: Chosen`: how many finals there are, and how gaps are filled. Default: one, or else the last."""
    sort_by: ColumnName | None = None
    """The column that orders the board. Default: the first."""
    then_by: Annotated[list[ColumnName], Field(max_length=200)] = []
    """Columns that break ties, in order."""
    columns: Annotated[
        list[Column],
        Field(
            min_length=1,
            max_length=200,
            json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
        ),
    ]
    """In the order they are shown."""
    uncertainty: Uncertainty | None = None
    """Gives each row `rankLow`, `rankHigh`, `low` and `high`. It needs a built-in metric, or a scorer's cases.csv."""

    @model_validator(mode="after")
    def _check_column_names(self) -> Self:
        if len({column.name for column in self.columns}) < len(self.columns):
            raise ValueError("two columns have one name")
        if self.sort_by and all(column.name != self.sort_by for column in self.columns):
            raise ValueError(f"sortBy must name a column, and there is no column {self.sort_by!r}")
        if self.choose and self.entry != "Chosen":
            raise ValueError(f"choose goes with entry: Chosen, and entry is {self.entry}")
        if self.choose and all(column.name != self.choose.fill_by for column in self.columns):
            raise ValueError(f"choose.fillBy must name a column, and there is no column {self.choose.fill_by!r}")
        self.needed_for([column.name for column in self.columns] + self.sort_names)
        return self

    @property
    def sort_names(self) -> list[str]:
        return [self.sort_by or self.columns[0].name, *self.then_by]

    @property
    def takes_the_best(self) -> bool:
        """Tells whether the order also picks which of a participant's Submissions stands."""
        return self.entry == "Best" or self.choose is not None

    @property
    def uses_cases(self) -> bool:
        return self.uncertainty is not None or any(column.over_cases for column in self.columns)

    def named_by(self, score: str) -> list[Column]:
        """Returns the columns that `uncertainty.score` may mean: by their name or their score, public or private."""
        return [
            column
            for column in self.columns
            if without_prefix(score) in map(without_prefix, [column.name, *([] if column.computed else [column.key])])
        ]

    def needed_for(self, names: list[str]) -> list[Column]:
        """Returns the named columns and all that they are computed from, each after its inputs."""
        columns = {column.name: column for column in self.columns}
        ordered: dict[str, Column] = {}

        def visit(name: str, path: tuple[str, ...]) -> None:
            if name not in columns:
                raise ValueError(f"there is no column {name!r}")
            if name in path:
                raise ValueError(f"column {name!r} is computed from itself")
            if name not in ordered:
                for other in columns[name].inputs:
                    visit(other, (*path, name))
                ordered[name] = columns[name]

        for name in names:
            visit(name, ())
        return list(ordered.values())


class Row(Model):
    """Holds one entry of a leaderboard."""

    rank: int | None = None
    """From 1. Equal entries share one. A baseline has none."""
    participant: str
    """Whose entry it is."""
    submission: str
    """The Submission's name."""
    scores: dict[str, float] = {}
    """By column name. A missing score has no key."""
    baseline: bool | None = None
    """True for an organiser's baseline, which is shown in its place."""
    public_rank: int | None = None
    """On a board that private scores order: the participant's rank on the public board. With `entry: All`, this
    Submission's."""
    rank_low: int | None = None
    """With `uncertainty`: the best rank that its cases allow. 1 means that it cannot be told from the leader."""
    rank_high: int | None = None
    """The worst such rank."""
    low: float | None = None
    """With `uncertainty`: the lower end of its score's confidence interval."""
    high: float | None = None
    """The upper end."""
