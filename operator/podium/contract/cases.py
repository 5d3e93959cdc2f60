"""Reads cases.csv, in which a scorer gives a score for each test case."""

import csv
import io
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from podium.contract.reasons import Failure, Reason

FILE = "cases.csv"  # in the output, in any letter case
BUILT_IN_FILE = "private/cases.npz"  # in the output: what a built-in metric writes in its place
MAX_BYTES = 64 << 20
MAX_CASES = 1_000_000
MAX_COLUMNS = 250
LARGEST = 1e100  # squares and sums of such numbers are still finite

_CELLS_AT_ONCE = 200_000
_WORDS = {"": math.nan, "true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class CaseTable:
    """Holds the file's columns. An empty cell is NaN: the entry has no score for that case."""

    cases: list[str]
    groups: list[str] | None
    scores: dict[str, "array[float]"]  # by heading, in lower case


def parse(data: bytes) -> CaseTable:
    """Returns the table, or raises a Failure. Its first line, which participants read, quotes nothing."""
    if len(data) > MAX_BYTES:
        raise _invalid(f"is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        return _table(re.sub(r"\A\s*[\r\n]", "", data.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise _invalid("is not UTF-8 text") from error
    except csv.Error as error:
        raise _invalid("is not valid CSV", f"{error}. Is a quote left open?") from error


def _table(text: str) -> CaseTable:
    separator, header, rows = _split(text)
    names = [name for name in header if name not in ("", "case", "group")]  # an unnamed column is pandas' index
    if not names or len(names) > MAX_COLUMNS:
        raise _invalid(f"needs from 1 to {MAX_COLUMNS} columns of scores", f"It has {len(names)}.")
    table = CaseTable([], [] if "group" in header else None, {name: array("d") for name in names})
    while some := list(islice(rows, _CELLS_AT_ONCE // len(header))):
        columns = dict(zip(header, zip(*_whole_rows(some, len(header)), strict=True), strict=False))
        cases = list(map(str.strip, columns.get("case", ())))
        table.cases.extend(cases)
        if len(table.cases) > MAX_CASES:
            raise _invalid(f"has over {MAX_CASES:,} cases")
        if table.groups is not None:
            table.groups.extend(map(str.strip, columns.get("group", ())))
        for name, values in table.scores.items():
            values.extend(_numbers(name, columns.get(name, ()), cases, separator))
    _check_names(table)
    return table


def _split(text: str) -> tuple[str, list[str], Iterator[list[str]]]:
    """Returns the separator with which the header has a `case` column, that header, and the other rows."""
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        header = [cell.strip().casefold() for cell in next(rows, [])]
        if "case" in header:
            if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
                raise _invalid("has two columns of one name", _listed(repeated))
            return separator, header, rows
    first = text[:200].splitlines()[:1]
    raise _invalid("needs a header with a `case` column", f"It starts with {first[0]!r}." if first else "It is empty.")


def _whole_rows(rows: list[list[str]], width: int) -> list[list[str]]:
    """Drops the blank rows, and refuses those of another width."""
    rows = [row for row in rows if any(map(str.strip, row))]
    if wrong := next((row for row in rows if len(row) != width), None):
        raise _invalid("has a row that does not fit its header", f"The header has {width} cells: {_listed(wrong)}")
    return rows


def _numbers(column: str, cells: Sequence[str], cases: list[str], separator: str) -> list[float]:
    numbers = []
    for case, cell in zip(cases, cells, strict=True):
        try:
            number = float(cell if separator == "," else cell.replace(",", "."))
        except ValueError:
            number = math.inf
        if not -LARGEST <= number <= LARGEST or "_" in cell:
            if (word := cell.strip().lower()) not in _WORDS:
                detail = f"Case {case[:60]!r} has {cell[:60]!r} in column {column[:60]!r}."
                raise _invalid("has values that are not finite numbers", f"{detail} Leave a missing one empty.")
            number = _WORDS[word]
        numbers.append(number)
    return numbers


def _check_names(table: CaseTable) -> None:
    if not table.cases:
        raise _invalid("has a header, but no cases")
    if not all(table.cases):
        raise _invalid("has a row with no case", f"That is row {table.cases.index('') + 1} below the header.")
    if len(set(table.cases)) < len(table.cases):
        repeated = [case for case, count in Counter(table.cases).items() if count > 1]
        raise _invalid("repeats a case", f"Give each one row. Repeated: {_listed(repeated)}")
    if table.groups and not all(table.groups):
        raise _invalid("has a case with no group", _listed([table.cases[table.groups.index("")]]))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:10]) + (", ..." if len(names) > 10 else ".")


def _invalid(cause: str, detail: str = "") -> Failure:
    return Failure(Reason.INVALID_CASES, f"Scoring's {FILE} {cause}. The organiser should mend that.\n{detail}".strip())
