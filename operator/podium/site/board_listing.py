"""Sorts and searches a board's rows for its page. Ranks stay as they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import urlencode

from podium.api.participant import normalised_name
from podium.site.schemas.boards import ColumnView, RowView

RANK, PARTICIPANT, SUBMITTED, MOVE = "rank", "participant", "submitted", "move"
SCORE = "score:"  # before a column's name, which can be any of the above

# For each order: a row's value, and whether the first click puts the lowest first.
_Order = tuple[Callable[[RowView], Any], bool]
_ORDERS: dict[str, _Order] = {
    PARTICIPANT: (lambda row: row.participant.casefold(), True),
    SUBMITTED: (lambda row: row.submitted_at, False),
    MOVE: (lambda row: row.public_rank - row.rank if row.public_rank and row.rank else None, False),
}


@dataclass(frozen=True)
class Listing:
    """Holds what a visitor asked of a board's page."""

    columns: list[ColumnView]
    public: bool = False
    sort: str = RANK
    reverse: bool = False
    search: str = ""
    parent: str = ""  # the phase whose task the visitor came to, since a task can have several

    @classmethod
    def of(cls, columns: list[ColumnView], public: bool, sort: str, reverse: bool, search: str, parent: str) -> Self:
        """An order that the board does not have, as in an old link, gives way to the ranks."""
        listing = cls(columns, public, search=search.strip(), parent=parent)
        return replace(listing, sort=sort, reverse=reverse) if sort == RANK or listing._order(sort) else listing

    def rows(self, rows: list[RowView]) -> list[RowView]:
        """Returns the matching rows in order. Those with no value come last, in either direction."""
        if words := normalised_name(self.search):
            rows = [row for row in rows if words in _folded(row.participant)]
        if not (order := self._order(self.sort)):
            return rows[::-1] if self.reverse else rows
        value = order[0]
        ordered = sorted((row for row in rows if value(row) is not None), key=value, reverse=not self.is_ascending)
        return ordered + [row for row in rows if value(row) is None]

    @property
    def is_ascending(self) -> bool:
        order = self._order(self.sort)
        return (order[1] if order else True) != self.reverse

    @property
    def query(self) -> dict[str, str]:
        values = {
            "of": self.parent,
            "public": "true" if self.public else "",
            "sort": "" if self.sort == RANK else self.sort,
            "reverse": "true" if self.reverse else "",
            "q": self.search,
        }
        return {name: value for name, value in values.items() if value}

    def sorted_by(self, sort: str) -> str:
        """Returns a heading's link: the best first, or the other way if the rows are in that order now."""
        return f"?{urlencode(replace(self, sort=sort, reverse=sort == self.sort and not self.reverse).query)}"

    def with_all_rows(self, public: bool) -> str:
        """Returns the link to the public or the private board as it first shows."""
        return f"?{urlencode(Listing(self.columns, public, parent=self.parent).query)}"

    def _order(self, sort: str) -> _Order | None:
        if column := next((column for column in self.columns if SCORE + column.name == sort), None):
            return lambda row: row.scores.get(column.name), column.ascending
        return _ORDERS.get(sort)


def _folded(name: str) -> str:
    return " ".join(name.lower().split()) if name.isascii() else normalised_name(name)  # the first is much faster
