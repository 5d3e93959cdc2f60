"""Checks ids, and matches a submission's rows with the solution's. Ids are text, so 007 is not 7."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from . import numeric
from .columns import Array, Column
from .faults import EXAMPLES, FileFault, listed, quoted

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")  # as Excel saves a long number
_AS_TEXT = "Excel or pandas probably read them as numbers. Read that column as text (in pandas: dtype=str)."


def require_unique(column: Column, advice: str) -> None:
    column.refuse(column.empty, "Some rows have no id", advice)
    if not np.diff(np.sort(_hashes(column.cells))).all():
        repeated = _index(column.cells).duplicated()
        if _ROUNDED.fullmatch(column.cells[repeated.argmax()]):
            advice = _AS_TEXT
        column.refuse(repeated, "Some ids are repeated", advice)


def in_order(ids: Array) -> Array:
    """Returns the positions that sort the ids. A solution's own order can follow its answers or its Usage."""
    keys = [(len(one), one) for one in ids] if "".join(ids).isdigit() else list(ids)
    return np.array(sorted(range(len(ids)), key=keys.__getitem__), int)


def match(column: Column, expected: Array) -> Array:
    """Returns the row that holds each expected id, or raises a FileFault unless there is exactly one."""
    rows = np.full(len(expected), -1)
    if len(column.cells) == len(expected):  # this is several times faster than a look-up, and nearly always enough
        rows[_hashes(expected).argsort()] = _hashes(column.cells).argsort()
        if (column.cells[rows] == expected).all():
            return rows
        rows[:] = -1
    positions = _index(expected).get_indexer(_index(column.cells))
    rows[positions[positions >= 0]] = np.flatnonzero(positions >= 0)
    if len(positions) == len(rows) and (rows >= 0).all():
        return rows

    require_unique(column, "Give each id exactly one row.")
    missing = expected[rows < 0]
    absent = listed(map(quoted, missing[in_order(missing)[:EXAMPLES]]), len(missing))
    try:
        advice = _likely_cause(column.cells[positions < 0][:EXAMPLES], missing)
        column.refuse(positions < 0, "Some ids are not in the test set", advice)
    except FileFault as fault:
        examples = f"{fault.examples}; and these are missing: {absent}" if absent else fault.examples
        raise FileFault(fault.cause, examples, fault.advice) from None
    raise FileFault("Some ids are missing", absent, "Give each id of the test set a row.")


def _likely_cause(unknown: Iterable[str], missing: Array) -> str:
    numbers = set(filter(math.isfinite, map(numeric.number, unknown)))
    if any(map(_ROUNDED.fullmatch, unknown)) or (numbers and not numbers.isdisjoint(map(numeric.number, missing))):
        return f"Ids must be written exactly, with their leading zeros and no added decimals. {_AS_TEXT}"
    if (folded := {one.casefold() for one in unknown}) and not folded.isdisjoint(map(str.casefold, missing)):
        return "Ids must keep their letter case."
    return "Use exactly the ids of the test set."


def _hashes(cells: Array) -> Array:
    return np.fromiter(map(hash, cells), np.int64, len(cells))


def _index(cells: Array) -> pd.Index:
    return pd.Index(cells, dtype=object, copy=False)
