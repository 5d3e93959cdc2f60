"""Reads a CSV file as named columns, however it was saved."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from . import files
from .columns import Column
from .faults import FileFault, names
from .splitting import HOW_TO_FIT, SAMPLE_ROWS, TOO_MANY_VALUES, Splitter

_SEPARATORS = "\t;,|"  # a tie goes to the earlier, since a heading holds a comma more often than a semicolon
_PREAMBLE = re.compile(rb'[\s,;]*?(?:"?sep=(.)"?[,;\t]*\n[\s,;]*?)?(?m:^)(?=[^\n]*[^\s,;])', re.I)
_SAMPLE_BYTES = 1 << 20
_MAX_COLUMNS = 20_000
_ROW_NUMBERS = re.compile(r"|Unnamed: \d+(\.\d+)*|\.\.\.1")  # the headings that pandas and R give to an index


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
    lines = data.count(b"\n")
    if max_lines and lines > max_lines:
        raise files.too_large()
    if not (preamble := _PREAMBLE.match(data[:_SAMPLE_BYTES])):
        raise FileFault("The file is empty", advice="It needs a header, and a row for each id.")
    first_line, data = preamble[0].count(b"\n") + 1, data[preamble.end() :]
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    separator = preamble[1].decode() if preamble[1] else max(_SEPARATORS, key=lambda one: _headings(sample, one))
    widths = [len(row) for row in _first_rows(sample, separator, SAMPLE_ROWS)]
    if max(widths) > _MAX_COLUMNS:
        raise FileFault(f"A line has over {_MAX_COLUMNS:,} values", advice="Put each id on a line of its own.")
    if max_lines and lines * max(widths) > 10 * (max_lines + len(data) // 10):
        raise files.too_large()
    data = data.rstrip(b"\n " + separator.encode())  # rows of separators alone, which may be longer than the others
    columns = Splitter(data, separator, max(widths) + 1, first_line).columns()
    header, empty = [column.name for column in columns], [column.empty for column in columns]
    rows = ~np.logical_and.reduce(empty)
    # R's write.table starts each row with its quoted name, and gives that no heading.
    if rows.any() and not empty[widths[0]][rows].any() and all(line[:1] == '"' for line in sample.split("\n", 2)[:2]):
        header = ["", *header[:-1]]
    kept = zip(header, columns, empty, strict=True)
    return _without_index(
        [replace(column.only(rows), name=name) for name, column, gaps in kept if name or not gaps.all()]
    )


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


def _without_index(columns: list[Column]) -> Table:
    named = [column for column in columns if not _ROW_NUMBERS.fullmatch(column.name)]
    if not named:
        raise FileFault("The file has no header", advice="Its first line must name the columns.")
    first = next(position for position, column in enumerate(columns) if column is named[0])
    for column in columns[first:]:
        if not column.name:
            column.refuse(~column.empty, TOO_MANY_VALUES, HOW_TO_FIT)
    if repeated := [name for name, count in Counter(column.name for column in named).items() if count > 1]:
        raise FileFault("The header names a column twice", names(repeated), "Keep one of them.")
    return Table(named, had_index=first > 0)
