"""Defines what each kind of metric must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .columns import Array
from .solution import Faults, Solution
from .submission import Submission

Scorer = Callable[[Array], float]  # scores the marked rows


@dataclass(frozen=True)
class Comparison:
    """Is the Scorer of a built-in metric, which also gives the columns that it compares."""

    name: str
    score: Scorer
    pairs: Callable[[Array], Iterator[tuple[Array, Array]]]  # each column's answers and predictions in the marked rows

    def __call__(self, marks: Array) -> float:
        return self.score(marks)


class Task(ABC):
    """Holds a solution with its metric, and scores submissions against it."""

    extra_bytes = 0  # how much larger than usual a submission may be

    def __init__(self, solution: Solution, metric: Mapping[str, Any]) -> None:
        self.solution, self.metric = solution, metric
        self.headings = list(solution.targets)  # a submission's columns, besides the id

    @abstractmethod
    def read_answers(self, faults: Faults) -> None:
        """Reads the answers, and notes whatever keeps the metric from using them."""

    @abstractmethod
    def scorer(self, submission: Submission) -> Scorer:
        """Checks the values in every row, whatever its Usage, and raises a FileFault if one is wrong."""

    @abstractmethod
    def sample(self) -> list[Array]:
        """Returns a valid column for each heading, which tells nothing about any row."""

    def _constant(self, cell: str) -> Array:
        return np.full(len(self.solution.id.cells), cell, object)

    def _varied(self, first: str, second: str) -> Array:
        """Returns a column that holds both cells, at random."""
        return np.random.default_rng(2718).permutation(np.resize([first, second], len(self.solution.id.cells)))
