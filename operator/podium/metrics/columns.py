"""Defines one column of a CSV file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .faults import EXAMPLES, FileFault, listed, quoted

Array = NDArray[Any]


@dataclass(frozen=True)
class Column:
    """Holds a column's cells, and the line of each.

    If it plainly holds decimals, it has `numbers`, and its text is read only when needed, as that is ten times slower.
    """

    name: str
    lines: Array
    separator: str
    read_cells: Callable[[], Array]
    numbers: Array | None = None  # NaN for an empty cell

    @cached_property
    def cells(self) -> Array:
        """Returns the text of the cells, without the spaces around it."""
        return self.read_cells()

    @property
    def empty(self) -> Array:
        marks: Array = ~self.cells.astype(bool) if self.numbers is None else np.isnan(self.numbers)
        return marks

    def only(self, rows: Array) -> "Column":
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, lines=self.lines[rows], read_cells=lambda: self.cells[rows], numbers=numbers)

    def refuse(self, wrong: Array, cause: str, advice: str = "") -> None:
        """Raises a FileFault with the first of the rows that are marked `wrong`, if any is."""
        if len(rows := np.flatnonzero(wrong)):
            raise FileFault(cause, listed(map(self._example, rows[:EXAMPLES].tolist()), len(rows)), advice)

    def _example(self, row: int) -> str:
        place = f"line {self.lines[row]}"
        return f"{quoted(self.cells[row])} on {place}" if self.cells[row] else place
