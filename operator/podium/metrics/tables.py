"""Splits a CSV file into named columns of text, however it was saved."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import files
from .faults import FileFault, listed, names, quoted

Array = NDArray[Any]

_SEPARATORS = "\t;,|"  # a tie goes to the earlier, since a heading holds a comma more often than a semicolon
_PREAMBLE = re.compile(rb'[\s,;]*?(?:"?sep=(.)"?[,;\t]*\n[\s,;]*?)?(?m:^)(?=[^\n]*[^\s,;])', re.I)
_SAMPLE_BYTES = 1 << 20
_SAMPLE_ROWS = 20
_ROW_NUMBERS = re.compile(r"|Unnamed: \d+(\.\d+)*|\.\.\.1")  # the headings that pandas and R give to an index
_DECIMAL_COMMAS = "Put quotes around a value that holds the separator. With decimal commas, separate by semicolons."


@dataclass(frozen=True)
class Column:
    """Holds a column's cells, without the spaces around them, and the line of each."""

    name: str
    cells: Array
    lines: Array
    separator: str

    def only(self, rows: Array) -> "Column":
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def refuse(self, wrong: Array, cause: str, advice: str = "") -> None:
        """Raises a FileFault with the first of the rows that are marked `wrong`, if any is."""
        if len(rows := np.flatnonzero(wrong)):
            examples = (
                f"{quoted(self.cells[row])} on " * bool(self.cells[row]) + f"line {self.lines[row]}" for row in rows
            )
            raise FileFault(cause, listed(examples, len(rows)), advice)


@dataclass(frozen=True)
class Table:
    """Holds a file's columns, without the empty ones and an unnamed index."""

    columns: list[Column]
    had_index: bool

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, wanted: list[str]) -> dict[str, Column]:
        """Returns those of the wanted columns that it has. Case and spaces count only where they tell two apart."""
        exact = {column.name: column for column in self.columns}
        found = {name: exact[name] for name in wanted if name in exact}
        others = [column for column in self.columns if column.name not in found]
        loose = {heading_key(column.name): column for column in reversed(others)}
        for name in wanted:
            if name not in found and heading_key(name) in loose:
                found[name] = loose.pop(heading_key(name))
        return found


def heading_key(name: str) -> str:
    """Returns what the spellings of one heading share. NumPy starts a header with #, and writes class 1 as 1.0."""
    key = "".join(unicodedata.normalize("NFKC", name).casefold().split()).lstrip("#\ufeff")
    return re.sub(r"^(-?\d+)\.0+$", r"\1", key)


def parse(data: bytes, max_lines: int | None = None) -> Table:
    """Reads the bytes of a CSV file. Raises a FileFault if they are none, or if it has over `max_lines` lines."""
    data = _as_utf8(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if max_lines and data.count(b"\n") > max_lines:
        raise files.too_large()
    if not (preamble := _PREAMBLE.match(data[:_SAMPLE_BYTES])):
        raise FileFault("The file is empty", advice="It needs a header, and a row for each id.")
    first_line, data = preamble[0].count(b"\n") + 1, data[preamble.end() :]
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    separator = preamble[1].decode() if preamble[1] else max(_SEPARATORS, key=lambda one: _headings(sample, one))
    widths = [len(row) for row in _first_rows(sample, separator, _SAMPLE_ROWS)]
    if max_lines and data.count(b"\n") * max(widths) > 10 * (max_lines + len(data) // 10):
        raise files.too_large()
    cells = _split(data, separator, max(widths) + 1, first_line)
    header, cells = [column[0] for column in cells], [column[1:] for column in cells]
    filled = [column.astype(bool) for column in cells]
    rows = np.flatnonzero(np.logical_or.reduce(filled))
    # R's write.table starts each row with its quoted name, and gives that no heading.
    if len(rows) and filled[widths[0]][rows].all() and all(line[:1] == '"' for line in sample.split("\n", 2)[:2]):
        header = ["", *header[:-1]]
    lines = rows + first_line + 1
    columns = [
        Column(name, column[rows], lines, separator)
        for name, column, used in zip(header, cells, filled, strict=True)
        if name or used.any()
    ]
    return _without_index(columns)


def _as_utf8(data: bytes) -> bytes:
    advice = "Save it as CSV in UTF-8 (in Excel: Save As, CSV UTF-8)."
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileFault("The file is not UTF-8 text", f"see line {line}", advice) from error
    if "\0" in text:
        raise FileFault("The file is not UTF-8 text", advice=advice)
    return text.encode()


def _first_rows(sample: str, separator: str, count: int) -> list[list[str]]:
    try:
        return list(islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), count))
    except csv.Error:  # a cell is longer than this module allows, which is no fault
        return [sample.partition("\n")[0].split(separator)]


def _headings(sample: str, separator: str) -> tuple[int, int]:
    """Counts the first line's filled cells, and all its cells."""
    cells = _first_rows(sample, separator, 1)[0]
    return sum(bool(cell.strip()) for cell in cells), len(cells)


def _split(data: bytes, separator: str, width: int, first_line: int) -> list[Array]:
    try:
        frame = pd.read_csv(
            # A header of the full width makes pandas fill short rows.
            io.BytesIO(separator.join(map(str, range(width))).encode() + b"\n" + data),
            sep=separator,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            line = f"line {int(found[1]) + first_line - 2}"
            raise FileFault("Some rows have more values than the header", line, _DECIMAL_COMMAS) from error
        found = re.search(r"starting at row (\d+)", str(error))
        line = f"line {int(found[1]) + first_line - 1}" if found else ""
        raise FileFault("A quote is opened and never closed", line, "Remove it, or close it.") from error
    return [np.fromiter(map(str.strip, frame.pop(name).to_numpy()), object, len(frame)) for name in list(frame)]


def _without_index(columns: list[Column]) -> Table:
    named = [column for column in columns if not _ROW_NUMBERS.fullmatch(column.name)]
    if not named:
        raise FileFault("The file has no header", advice="Its first line must name the columns.")
    first = next(position for position, column in enumerate(columns) if column is named[0])
    for column in columns[first:]:
        if not column.name:
            column.refuse(column.cells.astype(bool), "Some rows have more values than the header", _DECIMAL_COMMAS)
    if repeated := [name for name, count in Counter(column.name for column in named).items() if count > 1]:
        raise FileFault("The header names a column twice", names(repeated), "Keep one of them.")
    return Table(named, had_index=first > 0)
