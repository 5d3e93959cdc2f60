"""Calls the `score` function of a Kaggle metric file, with the data frames that Kaggle would give it."""

import importlib.util
import inspect
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import ids, kaggle_metric_utilities, labels, numeric
from .columns import Array, Column
from .faults import FileFault, MetricFileError, Refusal, quoted
from .solution import Faults
from .submission import Submission
from .task import Scorer, Task

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_LIST = re.compile(r"\d[^\d.]+\d")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class FileTask(Task):
    """Leaves the meaning of the values to the organiser's file. Call `load` before `scorer`."""

    extra_bytes = 1 << 30  # a prediction may be a mask, or a long text

    def read_answers(self, faults: Faults) -> None:
        self._answers: dict[str, Array] = {}
        self._may_be_empty: set[str] = set()
        scored = self.solution.scored
        for name, column in self.solution.columns.items():
            empty = column.empty
            if (empty & scored).any():
                self._may_be_empty.add(name)
                if name in self.headings:
                    self.solution.warnings.append(f"Column {quoted(name)} has empty values. The metric gets NaN.")
            else:  # ignored rows need no answer, but the call with all rows needs a value there
                column = column.only(np.where(empty, scored.argmax(), np.arange(len(empty))))
            with faults.noting():
                self._answers[name] = _typed(column)

    def load(self, path: Path) -> None:
        """Runs the file, or raises a MetricFileError."""
        sys.path.insert(0, str(path.parent))
        if not importlib.util.find_spec("kaggle_metric_utilities"):
            sys.modules["kaggle_metric_utilities"] = kaggle_metric_utilities
        try:
            spec = importlib.util.spec_from_file_location("podium_metric_file", path)
            if not spec or not spec.loader:
                raise ImportError("its name must end in .py")
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            self._score: Callable[..., Any] = module.score
            inspect.signature(self._score).bind(None, None, None, **self.metric.get("keywords", {}))
        except (Exception, SystemExit) as error:
            raise MetricFileError(f"{path.name} cannot be used: {error!r}") from error

    def scorer(self, submission: Submission) -> Scorer:
        id_name, cells = self.solution.id.name, self.solution.id.cells
        id_values = cells.astype(np.int64) if all(map(_PLAIN_INTEGER.fullmatch, cells)) else cells
        order = np.argsort(id_values) if id_values.dtype != object else ids.in_order(cells)
        predictions = {column.name: self._predictions(column)[submission.rows] for column in submission.columns}

        def score(marks: Array) -> float:
            rows = order[marks[order]]
            frames = [
                pd.DataFrame({name: values[rows] for name, values in {id_name: id_values, **columns}.items()})
                for columns in (self._answers, predictions)
            ]
            return float(self._score(*frames, id_name, **self.metric.get("keywords", {})))

        # Only a call with all rows may refuse the file. A call with one part would tell which part a bad row is in.
        try:
            overall = score(np.ones(len(cells), bool))
        except Exception as error:
            if any(kind.__name__ == "ParticipantVisibleError" for kind in type(error).__mro__):
                raise Refusal(str(error)) from error
            for column in filter(self._expects_numbers, submission.columns):
                numeric.finite(column.only(~column.empty))
            raise
        if not math.isfinite(overall):
            raise FileFault("The metric has no finite value for these predictions")
        return lambda marks: overall if marks.all() else score(marks)

    def sample(self) -> list[Array]:
        known = [self._answers[name] for name in self.headings if name in self._answers]
        is_one_of_many = len(known) > 1 and all(values.dtype != object for values in known)
        if len(known) < len(self.headings) > 1 or (is_one_of_many and np.allclose(np.sum(known, axis=0), 1)):
            return [self._constant(repr(1 / len(self.headings))) for _ in self.headings]
        return [self._sample_column(name) for name in self.headings]

    def _sample_column(self, name: str) -> Array:
        if column := self.solution.columns.get(name):
            classes = labels.classes_of(column.only(self.solution.scored & ~column.empty))
            if classes.recur and len(classes.labels) > 1 and (classes.are_integers or not classes.are_numbers):
                return self._varied(*classes.spellings[:2])
            if not classes.are_numbers:
                return self._constant("unknown")
        return self._varied("0", "1")

    def _expects_numbers(self, column: Column) -> bool:
        return column.name in self._answers and self._answers[column.name].dtype != object

    def _predictions(self, column: Column) -> Array:
        """Refuses gaps, which pandas would skip in a mean. Text may answer a number, as in a list of guesses."""
        if column.name not in self._may_be_empty:
            numeric.require_filled(column)
        values = _typed(column)
        if values.dtype.kind == "f":
            numeric.finite(column.only(~column.empty))
        elif values.dtype == object and self._expects_numbers(column):
            # One slip among numbers would make the whole column text, which equals no answer.
            single = column.only(np.array([bool(cell) and not _LIST.search(cell) for cell in column.cells]))
            if 2 * np.isnan(numeric.parsed(single)).sum() < len(column.cells):
                numeric.finite(single)
        return values


def _typed(column: Column) -> Array:
    """Returns the cells as integers, truth values, floats or text, as pandas would read them from a clean file."""
    if column.numbers is not None:
        return column.numbers
    cells = column.cells
    if all(map(_INTEGER.fullmatch, cells)):
        return cells.astype(np.int64)
    if all(cell.lower() in numeric.TRUTH for cell in cells):
        return numeric.parsed(column).astype(bool)
    if all(not math.isnan(numeric.number(cell)) or not cell or cell.lower() in numeric.MISSING for cell in cells):
        numeric.require_one_reading(column)
        return numeric.parsed(column)
    return np.where(cells == "", np.nan, cells)
