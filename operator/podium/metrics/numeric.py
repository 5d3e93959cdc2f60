"""Reads a column's cells as numbers, with decimal points or decimal commas."""

import math
import re

import numpy as np

from .columns import Array, Column
from .faults import quoted

MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "none"})  # as R, Excel, pandas and SQL write it
TRUTH = {"true": 1, "false": 0}
_LARGEST = 1e100  # squares and sums of such numbers are still finite
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,' \u00a0\u202f]\d{3})+([.,]\d+)?")
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}") for mark in ".,"}
_PLAIN_NUMBERS = "Write numbers without thousands separators, such as 1234.5."


def require_filled(column: Column) -> None:
    column.refuse(column.empty, f"Column {quoted(column.name)} has empty values", "Every row needs one.")


def finite(column: Column) -> Array:
    """Returns the column's numbers, or raises a FileFault that names the cells which are none."""
    require_filled(column)
    values, name = parsed(column), quoted(column.name)
    if (wrong := np.isnan(values)).any():
        advice = _PLAIN_NUMBERS if _GROUPED.fullmatch(column.cells[wrong.argmax()]) else "Every row needs a number."
        column.refuse(wrong, f"Column {name} has values that are not numbers", advice)
    column.refuse(np.abs(values) > _LARGEST, f"Column {name} has values that are infinite or beyond {_LARGEST:g}")
    require_one_reading(column)
    return values


def parsed(column: Column) -> Array:
    """Returns the number in each cell, or NaN."""
    if column.numbers is not None:
        return column.numbers
    cells = column.cells
    try:
        if "_" not in "".join(cells):  # which float() would skip
            return np.fromiter((float(cell.replace(",", ".")) for cell in cells), float, len(cells))
    except ValueError:
        pass
    return np.fromiter(map(number, cells), float, len(cells))


def number(cell: str) -> float:
    try:
        return math.nan if "_" in cell else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return TRUTH.get(cell.lower(), math.nan)


def require_one_reading(column: Column) -> None:
    """Refuses numbers such as 1,234, unless the separator or the other numbers show what the mark means."""
    if column.numbers is not None:
        return
    cells, name, text = column.cells, quoted(column.name), "".join(column.cells)
    if "," in text and "." in text:
        marked = [np.array([mark in cell for cell in cells]) for mark in ",."]
        column.refuse(min(marked, key=np.sum), f"Column {name} mixes commas and points in numbers", _PLAIN_NUMBERS)
    mark = "." if column.separator == ";" else ","
    if mark in text and all(_THOUSANDS[mark].fullmatch(cell) for cell in cells if mark in cell):
        cause = f"In column {name}, {mark!r} could mark decimals or thousands"
        advice = "Separate the columns by commas, and write numbers such as 1234 or 1.234."
        column.refuse(np.array([mark in cell for cell in cells]), cause, advice)
