"""Reads cases.csv, in which a scorer gives a score for each test case."""

import csv
import io
import math
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter

from podium.contract.metrics import is_private_score
from podium.contract.reasons import Failure, Reason

FILE = "cases.csv"  # in the output, in any letter case
BUILT_IN_FILE = "private/cases.npz"  # in the output: what a built-in metric writes in its place
MAX_BYTES = 64 << 20
MAX_CASES = 1_000_000
MAX_COLUMNS = 250
LARGEST = 1e100  # squares and sums of such numbers are still finite

_ROWS_AT_ONCE = 500  # with more lists alive, the garbage collector takes most of the time
_REMEDY = "If the submission has the expected form, scoring is at fault."
_IF_MISSING = "Leave a missing one empty."
_WORDS = {"": math.nan, "true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class CaseTable:
    """Holds the file's columns. An empty cell is NaN: the entry has no score for that case."""

    cases: list[str]
    groups: list[str] | None
    scores: dict[str, "array[float]"]  # by heading, in lower case
    blanked: list[str] = field(default_factory=list)  # the private columns whose faulty values count as missing


def is_cases_file(path: str) -> bool:
    """Tells whether an analysis reads this file. The path is relative to a run's output."""
    return path.lower() == FILE or path == BUILT_IN_FILE


def parse(data: bytes, needed: Collection[str] = ()) -> CaseTable:
    """Returns the table, or raises a Failure. Its first line, which participants read, quotes nothing.

    A column with no number at all is taken for remarks and left out, unless it is `needed` as a score.
    """
    if len(data) > MAX_BYTES:
        raise _invalid(f"is over the limit of {MAX_BYTES >> 20} MiB")
    try:
        return _table(data, set(map(str.casefold, needed)))
    except UnicodeDecodeError as error:
        raise _invalid("is not UTF-8 text") from error
    except csv.Error as error:
        raise _invalid("is not valid CSV", f"{error}. Is a quote left open?") from error


def _table(data: bytes, needed: Collection[str]) -> CaseTable:
    separator, header, rows = _split(data)
    names = [name for name in header if name not in ("", "case", "group")]  # an unnamed column is pandas' index
    if not names or len(names) > MAX_COLUMNS:
        raise _invalid(f"needs from 1 to {MAX_COLUMNS} columns of scores", f"It has {len(names)}.")
    table = CaseTable([], [] if "group" in header else None, {name: array("d") for name in names})
    faults: dict[str, Failure] = {}  # the first in each column
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        columns = _columns(some, header)
        table.cases.extend(cases := list(map(str.strip, columns["case"])))
        if len(table.cases) > MAX_CASES:
            raise _invalid(f"has over {MAX_CASES:,} cases")
        if table.groups is not None:
            table.groups.extend(map(str.strip, columns["group"]))
        for name, values in table.scores.items():
            numbers, wrong = _numbers(columns[name], separator)
            values.extend(numbers)
            if wrong is not None and name not in faults:
                detail = f"Case {cases[wrong][:60]!r} has {columns[name][wrong][:60]!r} in column {name[:60]!r}."
                faults[name] = _invalid("has values that are not finite numbers", f"{detail} {_IF_MISSING}")
    for name, fault in faults.items():
        if is_private_score(name):  # a failure would tell the participant about a private case
            table.blanked.append(name)
        elif name in needed or not all(map(math.isnan, table.scores.pop(name))) or not table.scores:
            raise fault
    _check_names(table)
    return table


def _split(data: bytes) -> tuple[str, list[str], Iterator[list[str]]]:
    """Returns the separator with which the header has a `case` column, that header, and the other rows."""
    for separator in ",;\t":
        lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        first = next((row for row in rows if any(map(str.strip, row))), [])
        header = [cell.strip().casefold() for cell in first]
        if "case" in header:
            if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
                raise _invalid("has two columns of one name", _listed(repeated))
            return separator, header, rows
    raise _invalid(
        "needs a header with a `case` column", f"It starts with {_listed(first)}" if first else "It is empty."
    )


def _columns(rows: list[list[str]], header: list[str]) -> dict[str, Sequence[str]]:
    """Returns the cells by heading. It drops the blank rows, and refuses those of another width."""
    if set(map(len, rows)) != {len(header)} or not all(map(str.strip, map(itemgetter(header.index("case")), rows))):
        rows = [row for row in rows if any(map(str.strip, row))]
        if wrong := next((row for row in rows if len(row) != len(header)), None):
            detail = f"The header has {len(header)} cells, and that row: {_listed(wrong)}"
            raise _invalid("has a row that does not fit its header", detail)
    return {name: list(map(itemgetter(position), rows)) for position, name in enumerate(header)}


def _numbers(cells: Sequence[str], separator: str) -> tuple[list[float], int | None]:
    """Returns the numbers, and the position of the first cell that is neither a number nor empty."""
    with suppress(ValueError):  # most columns hold only plain numbers
        if sum(map(abs, numbers := list(map(float, cells)))) <= LARGEST and "_" not in "".join(cells):
            return numbers, None
    found = [_number(cell if separator == "," else cell.replace(",", ".")) if cell else math.nan for cell in cells]
    return [math.nan if each is None else each for each in found], found.index(None) if None in found else None


def _number(cell: str) -> float | None:
    try:
        return number if abs(number := float(cell)) <= LARGEST and "_" not in cell else None
    except ValueError:
        return _WORDS.get(cell.strip().lower())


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


def cause_of(failure: Failure) -> str:
    """Returns the first sentence of what `parse` raised, which quotes nothing."""
    return failure.message.partition(". ")[0]


def _invalid(cause: str, detail: str = "") -> Failure:
    return Failure(Reason.INVALID_CASES, f"Scoring's {FILE} {cause}. {_REMEDY}\n{detail}".strip())
