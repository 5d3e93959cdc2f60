"""Splits the text of a CSV file into columns, with pandas' parser."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .columns import Array, Column
from .faults import FileFault

SAMPLE_ROWS = 20
TOO_MANY_VALUES = "Some rows have more values than the header"
HOW_TO_FIT = (
    "The header must be the first line, with no title above it. Quote a value that holds the separator, "
    "and with decimal commas, separate the columns by semicolons."
)

# A number whose mark cannot be a thousands separator.
_PLAIN_DECIMAL = re.compile(r"[-+]?(?![1-9]\d{0,2}[.,]\d{3}$)\d*([.,])\d+([eE][-+]?\d+)?")
# Earlier versions lose digits unless they are asked not to, and later ones warn if they are.
_EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


class Splitter:
    """Reads a file that starts with its header, on line `first_line`. No row may have over `width` cells."""

    def __init__(self, data: bytes, separator: str, width: int, first_line: int) -> None:
        # A header of the full width makes pandas fill short rows.
        self._data = separator.join(map(str, range(width))).encode() + b"\n" + data
        self._separator, self._first_line = separator, first_line

    def columns(self) -> list[Column]:
        samples = [list(map(str.strip, cells)) for _, cells in self._read(dtype=object, nrows=SAMPLE_ROWS).items()]
        marks = {position: mark for position, (_, *cells) in enumerate(samples) if (mark := _decimal_mark(cells))}
        # With decimal commas, some versions of pandas take points too, which may separate thousands.
        if len(kinds := set(marks.values())) == 1 and (kinds == {"."} or b"." not in self._data):
            with suppress(ValueError):  # a cell is no such number
                return self._columns(samples, list(marks), kinds.pop())
        return self._columns(samples, [], ".")

    def _columns(self, samples: list[list[str]], decimals: list[int], mark: str) -> list[Column]:
        # pandas shares equal texts, which pays only if they recur. A converter turns that off.
        unique = {one for one, cells in enumerate(samples) if len(set(cells)) > SAMPLE_ROWS / 2}.difference(decimals)
        frame = self._read(
            skiprows=[1],
            dtype={one: float if one in decimals else object for one in range(len(samples)) if one not in unique},
            converters=dict.fromkeys(unique, str),
            na_values={position: [""] for position in decimals},
            decimal=mark,
            **_EXACT,
        )
        lines = np.arange(len(frame)) + self._first_line + 1

        def column(position: int) -> Column:
            name, values = samples[position][0], frame.pop(str(position))
            if position in decimals:
                return Column(name, lines, self._separator, partial(self._text, position), values.to_numpy())
            cells = _stripped(values)
            return Column(name, lines, self._separator, lambda: cells)

        return [column(position) for position in range(len(samples))]

    def _text(self, position: int) -> Array:
        return _stripped(self._read(skiprows=[1], usecols=[position], converters={position: str}).iloc[:, 0])

    def _read(self, **options: Any) -> pd.DataFrame:
        try:
            return pd.read_csv(
                io.BytesIO(self._data),
                sep=self._separator,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                **options,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise FileFault(TOO_MANY_VALUES, f"line {int(found[1]) + self._first_line - 2}", HOW_TO_FIT) from error
            found = re.search(r"starting at row (\d+)", str(error))
            line = f"line {int(found[1]) + self._first_line - 1}" if found else ""
            raise FileFault("A quote is opened and never closed", line, "Remove it, or close it.") from error


def _decimal_mark(cells: Sequence[str]) -> str | None:
    return next((found[1] for found in map(_PLAIN_DECIMAL.fullmatch, cells) if found), None)


def _stripped(cells: pd.Series) -> Array:
    return np.fromiter(map(str.strip, np.asarray(cells, object)), object, len(cells))
