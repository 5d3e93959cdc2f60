"""Reads a column's cells as class labels. 1, 1.0 and True are one label."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from . import numeric
from .columns import Array, Column
from .faults import quoted

Label = int | float | str

_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_LEADING_ZERO = re.compile(r"0[0-9]+")


@dataclass(frozen=True)
class Classes:
    """Holds the labels in one column of a solution, in order, and says how to tell which of them a cell means."""

    labels: tuple[Label, ...] = ()
    spellings: tuple[str, ...] = ()  # of each label, in the solution
    recur: bool = False  # they are a few classes, rather than free answers that are each a secret
    ignore_case: bool = False
    keep_zeros: bool = False

    def label(self, cell: str) -> Label:
        if self.keep_zeros and _LEADING_ZERO.fullmatch(cell):
            return cell
        if _INTEGER.fullmatch(cell):
            return int(cell)
        if math.isfinite(value := numeric.number(cell)):
            return int(value) if float(value).is_integer() else value
        text = unicodedata.normalize("NFC", cell)
        return text.casefold() if self.ignore_case else text

    @cached_property
    def are_numbers(self) -> bool:
        return not any(isinstance(label, str) for label in self.labels)

    @cached_property
    def are_integers(self) -> bool:
        return all(isinstance(label, int) for label in self.labels)

    def codes(self, column: Column) -> Array:
        """Returns each cell's position among the labels. Other labels get the positions that follow."""
        rows, cells = pd.factorize(column.cells)
        positions = {label: position for position, label in enumerate(self.labels)}
        codes: Array = np.array([positions.setdefault(self.label(cell), len(positions)) for cell in cells])[rows]
        return codes

    def predicted(self, column: Column) -> Array:
        """Returns a submission's codes, or refuses cells of the wrong kind.

        A label that the solution lacks is merely a wrong answer: refusing it would tell that no row has it.
        """
        numeric.require_filled(column)
        name = quoted(column.name)
        if self.are_integers:
            whole_numbers(column)
        elif self.are_numbers:
            numeric.finite(column)
        codes = self.codes(column)
        unknown = codes >= len(self.labels)
        missing = np.array([cell.lower() in numeric.MISSING - {"none"} for cell in column.cells[unknown]], bool)
        column.only(unknown).refuse(missing, f"Column {name} has missing values", "Every row needs a label.")
        lacks_names = self.recur and unknown.all() and all(isinstance(label, str) for label in self.labels)
        if lacks_names and (len(self.labels) == 2 or not np.isnan(numeric.parsed(column)).any()):
            advice = "Write the classes by their names, as in the training data."
            column.refuse(unknown, f"Column {name} holds no class names", advice)
        return codes


def classes_of(column: Column) -> Classes:
    """Finds a solution's classes. Letter case and leading zeros count where they tell two of its labels apart."""
    numeric.require_filled(column)
    cells: list[str] = sorted(pd.unique(column.cells))
    recur = len(cells) <= max(2, len(column.cells) // 2)
    integers = [cell for cell in cells if _INTEGER.fullmatch(cell)]
    reader = Classes(recur=recur, keep_zeros=len(set(map(int, integers))) < len(integers))
    words = {label for label in map(reader.label, cells) if isinstance(label, str)}
    folded = {word.casefold() for word in words}
    if words and folded <= numeric.MISSING:
        cause = f"Column {quoted(column.name)} has missing values"
        column.refuse(np.isin(column.cells, list(words)), cause, "Every row needs a label.")
    if not words:
        numeric.require_one_reading(column)
    reader = replace(reader, ignore_case=recur and len(folded) == len(words))
    spellings = {reader.label(cell): cell for cell in reversed(cells)}
    labels = sorted(spellings, key=lambda label: (isinstance(label, str), label))
    spelt = (str(label) if spellings[label].endswith((".0", ",0")) else spellings[label] for label in labels)
    return replace(reader, labels=tuple(labels), spellings=tuple(spelt))


def whole_numbers(column: Column) -> Array:
    values = numeric.finite(column)
    advice = "This metric takes classes, not probabilities or estimates."
    column.refuse(values != np.round(values), f"Column {quoted(column.name)} has numbers that are not whole", advice)
    return values
