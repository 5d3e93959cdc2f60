"""Reads a solution file: which column is which, and which rows are public, private and ignored."""

import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import files, ids, numeric, tables
from .columns import Array, Column
from .faults import FileFault, SolutionError, names, quoted
from .tables import Table, heading_key

USAGES = ("public", "private", "ignored")
INDEX_HEADINGS = ("index", "level_0")  # pandas' reset_index adds them


@dataclass(frozen=True)
class Solution:
    """Holds a solution's columns. `public` and `private` mark rows, and those with neither mark are ignored."""

    id: Column
    targets: list[str]
    columns: dict[str, Column]  # all but the id, Usage and the group
    usage: str | None
    group: Column | None
    public: Array
    private: Array
    size: int  # in bytes
    warnings: list[str]

    @property
    def scored(self) -> Array:
        marks: Array = self.public | self.private
        return marks

    def parts(self) -> dict[str, Array]:
        """Returns the marks of each set of rows that gets a score, by what a message calls those rows."""
        parts = {"the Public rows" if self.usage else "the rows": self.public, "the Private rows": self.private}
        return {name: marks for name, marks in parts.items() if marks.any()}


class Faults:
    """Collects a solution's faults, so that the organiser hears of them all at once."""

    def __init__(self, found: list[str] | None = None) -> None:
        self.found = found or []

    @contextmanager
    def noting(self, advice: str = "") -> Iterator[None]:
        try:
            yield
        except FileFault as fault:
            self.found.append(f"{fault} {advice}".strip())

    def raise_any(self) -> None:
        if self.found:
            raise SolutionError(*self.found)


def read(path: Path, metric: Mapping[str, Any], faults: Faults) -> Solution:
    """Reads the file at `path`, or in it. It adds faulty rows to `faults`, and raises if it cannot go on."""
    warnings: list[str] = []
    try:
        data = files.read(path, "solution.csv", sys.maxsize, warnings)
        table = tables.parse(data)
        usage = _named(table, metric["usage"], "usage") if "usage" in metric else table.find(["Usage"]).get("Usage")
        group = _named(table, metric["group"], "group") if "group" in metric else None
        id_ = _named(table, metric["id"], "id") if "id" in metric else _default_id(table, usage, group, metric)
        if group:
            _require_own_column(table, group, id_, usage, metric)
        taken = {column.name for column in (id_, usage, group) if column}
        columns = {column.name: column for column in table.columns if column.name not in taken}
        _require_header(table, id_)
        targets = _targets(table, columns, metric)
    except FileFault as fault:
        raise SolutionError(str(fault)) from fault

    with faults.noting():
        id_.refuse(id_.cells == id_.name, "The header is repeated", "Keep only the first.")
        advice = f"If {quoted(id_.name)} is not the column that names each row, set the metric's `id`."
        ids.require_unique(id_, advice)
    if not _looks_whole(id_.cells[0]):
        warnings.append(
            f"The ids in column {quoted(id_.name)} look like decimals, such as {quoted(id_.cells[0])}. Submissions "
            "must spell them the same way. If another column names the rows, set the metric's `id`."
        )
    if not usage:
        warnings += [
            f"Column {quoted(name)} holds Public and Private, but is not named Usage. Set the metric's `usage`."
            for name, column in columns.items()
            if column.numbers is None
            and column.cells[0].lower() in USAGES
            and {"public", "private"} <= set(map(str.lower, set(column.cells)))
        ]
    public, private = _marks(usage, len(id_.cells), faults)
    if group:
        with faults.noting():
            advice = "It is the metric's `group`, so every row that is scored needs one."
            group.refuse(group.empty & (public | private), f"Column {quoted(group.name)} has empty values", advice)
    return Solution(id_, targets, columns, usage.name if usage else None, group, public, private, len(data), warnings)


def _looks_whole(cell: str) -> bool:
    return math.isnan(numeric.number(cell)) or not set(cell) & set(".,")


def _named(table: Table, name: str, field: str) -> Column:
    if column := table.find([name]).get(name):
        return column
    cause = f"The metric's `{field}` is {quoted(name)}, which is not among the file's columns"
    raise FileFault(cause, names(table.header, 10))


def _listed_targets(metric: Mapping[str, Any]) -> list[str]:
    target = metric.get("target", [])
    return [target] if isinstance(target, str) else list(target)


def _default_id(table: Table, usage: Column | None, group: Column | None, metric: Mapping[str, Any]) -> Column:
    taken = {heading_key(name) for name in _listed_targets(metric)}
    free = [column for column in table.columns if column is not usage and heading_key(column.name) not in taken]
    if not free:
        raise _too_few_columns(table)
    # The group may come first. It is passed over, unless it is named id or no other column is left for the ids.
    if group and heading_key(group.name) != "id" and len(free) > (1 if taken else 2):
        free = [column for column in free if column is not group]
    if len(free) + len(taken) > 2 and free[0].name in INDEX_HEADINGS and free[1:] and free[1].name[-2:].lower() == "id":
        return free[1]
    return next((column for column in free if heading_key(column.name) == "id"), free[0])


def _require_own_column(
    table: Table, group: Column, id_: Column, usage: Column | None, metric: Mapping[str, Any]
) -> None:
    targets = [("target", column) for column in table.find(_listed_targets(metric)).values()]
    for field, column in (("id", id_), ("usage", usage), *targets):
        if column is group:
            cause = f"The metric's `group` and its `{field}` are the same column, {quoted(group.name)}"
            raise FileFault(cause, advice="The group needs a column of its own, such as the patient of each row.")


def _require_header(table: Table, id_: Column) -> None:
    is_row = [name.lower() in USAGES or math.isfinite(numeric.number(name)) for name in table.header]
    has_digit = any(map(str.isdigit, id_.name))
    is_row_too = has_digit and (any(is_row) or any((column.cells == column.name).any() for column in table.columns))
    if all(is_row) or is_row_too:
        raise FileFault("The first line is not a header", names(table.header), "Add a line that names the columns.")
    if not len(id_.cells):
        raise FileFault("The file has a header, but no rows")


def _targets(table: Table, columns: dict[str, Column], metric: Mapping[str, Any]) -> list[str]:
    """Returns the columns to predict. A metric file may ask for some that the solution lacks, and read others."""
    if not (listed := _listed_targets(metric)):
        arguments = [value for value in (metric.get("keywords") or {}).values() if isinstance(value, str)]
        if targets := [name for name in columns if name not in (*INDEX_HEADINGS, *arguments)]:
            return targets
        raise _too_few_columns(table)
    found = table.find(listed)
    targets = [
        name if "file" in metric and name not in found else _named(table, name, "target").name for name in listed
    ]
    if len(set(targets)) < len(targets) or any(column.name not in columns for column in found.values()):
        raise FileFault("The metric names a column twice, among its `id`, `target` and `usage`")
    return targets


def _too_few_columns(table: Table) -> FileFault:
    advice = "The header must be the first line, with commas between the names."
    if table.had_index:
        advice = "If the unnamed first column holds the ids, name it."
    return FileFault("The file needs a column of ids and one of answers, but has only", names(table.header), advice)


def _marks(usage: Column | None, rows: int, faults: Faults) -> tuple[Array, Array]:
    if not usage:
        return np.ones(rows, bool), np.zeros(rows, bool)
    codes, cells = pd.factorize(usage.cells)
    kinds = np.array([USAGES.index(cell.lower()) if cell.lower() in USAGES else -1 for cell in cells])[codes]
    with faults.noting():
        usage.refuse(kinds < 0, f"Column {quoted(usage.name)} has values other than Public, Private and Ignored")
    if not (kinds == 0).any():
        raise SolutionError(*faults.found, "No row is Public, so there would be no public score. Mark some as Public.")
    return kinds == 0, kinds == 1
