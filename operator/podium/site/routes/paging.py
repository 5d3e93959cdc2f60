"""Splits a long list into pages."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Generic, Self, TypeVar
from urllib.parse import urlencode

from fastapi import Query

T = TypeVar("T")

ROWS_PER_PAGE = 100
PageNumber = Annotated[str, Query(alias="page")]


@dataclass(frozen=True)
class Page(Generic[T]):
    """Holds one page of a list."""

    items: Sequence[T]
    number: int
    last: int
    first_item: int  # from 1
    total: int
    query: Mapping[str, str]

    @classmethod
    def of(
        cls, items: Sequence[T], asked: str, query: Mapping[str, str] | None = None, size: int = ROWS_PER_PAGE
    ) -> Self:
        """Returns the page that was asked for, or the nearest that there is."""
        number, last = 1, max(1, math.ceil(len(items) / size))
        with suppress(ValueError):
            number = min(max(1, int(asked)), last)
        start = (number - 1) * size
        return cls(items[start : start + size], number, last, start + 1, len(items), query or {})

    @property
    def numbers(self) -> list[int]:
        """Returns the pages to link to: the first, the last, and those near this one."""
        near = range(max(1, self.number - 2), min(self.last, self.number + 2) + 1)
        return sorted({1, *near, self.last})

    def link(self, number: int) -> str:
        return f"?{urlencode({**self.query, 'page': number})}"
