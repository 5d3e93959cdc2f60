"""Reads the rows of a CSV file as a spreadsheet or a course platform saves it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # rows
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx, ods and numbers; xls
_SAVE_AS = 'Save it as "CSV UTF-8".'


class FileProblems(Exception):
    """Lists what is wrong with a file, with one sentence or two for each fault."""

    def __init__(self, *problems: str) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


@dataclass(frozen=True)
class Line:
    """Holds a row that is not blank, and the number of the line on which it starts."""

    number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Holds a file's rows, split at the header."""

    above: list[Line]
    header: Line
    rows: list[Line]


def read_table(data: bytes, recognised: Callable[[list[str]], int]) -> Table:
    """Returns the table under the row that `recognised` scores highest. Of equal ones, it takes the widest."""
    text, separators = _text(data), SEPARATORS
    if stated := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE):
        text, separators = text[stated.end() :], stated[1]
    candidates = []
    for separator in separators:
        with suppress(FileProblems):  # a wrong separator makes quotes look misplaced
            for line in islice(_lines(text, separator, strict=False), _HEADER_WITHIN):
                candidates.append(((recognised(line.cells), sum(map(bool, line.cells))), separator, line.number))
    if not candidates:
        raise FileProblems("It has no rows.")
    _, separator, number = max(candidates, key=lambda candidate: candidate[0])
    lines = list(_lines(text, separator, strict=True))
    place = next(index for index, line in enumerate(lines) if line.number == number)
    return Table(lines[:place], lines[place], lines[place + 1 :])


def _text(data: bytes) -> str:
    if data.startswith(_SPREADSHEETS):
        raise FileProblems(f"It is a spreadsheet or an archive, not CSV. {_SAVE_AS}")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        number = len((error.object[: error.start] + b".").splitlines())
        raise FileProblems(f"Line {number} is not UTF-8 text. {_SAVE_AS}") from error
    if "\0" in text:
        raise FileProblems(f"It is not UTF-8 text. {_SAVE_AS}")
    return text


def _lines(text: str, separator: str, strict: bool) -> Iterator[Line]:
    # Spaces after a closing quote would count as a misplaced quote.
    text = re.sub(rf'(?<=") +(?={re.escape(separator)}|[\r\n]|\Z)', "", text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise FileProblems(f'Line {number} has a quote (") that is not closed at the end of its value.') from error
