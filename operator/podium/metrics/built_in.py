"""Computes the built-in metrics, with scikit-learn and SciPy. Those are imported late, as checks do not need them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from . import labels, numeric
from .columns import Array, Column
from .faults import FileFault, names, quoted
from .labels import Classes
from .solution import Faults
from .submission import Submission
from .task import Comparison, Task

_CORRELATIONS = {"pearson": "pearsonr", "spearman": "spearmanr"}
_SKLEARN: dict[str, tuple[str, dict[str, Any]]] = {
    "accuracy": ("accuracy_score", {}),
    "balanced_accuracy": ("balanced_accuracy_score", {}),
    "f1": ("f1_score", {"zero_division": 0}),
    "f1_macro": ("f1_score", {"average": "macro", "zero_division": 0}),
    "auc": ("roc_auc_score", {}),
    "average_precision": ("average_precision_score", {}),
    "log_loss": ("log_loss", {"labels": [0, 1]}),
    "quadratic_kappa": ("cohen_kappa_score", {"weights": "quadratic"}),
    "rmse": ("root_mean_squared_error", {}),
    "mae": ("mean_absolute_error", {}),
    "r2": ("r2_score", {}),
}
_NEED_VARIED_ANSWERS = ("auc", "average_precision", "quadratic_kappa", "r2", *_CORRELATIONS)
_MAX_CLASSES = 5000  # where the library makes a table of all pairs, or a submission has a column for each
_SUM_TOLERANCE = 0.05  # for probabilities that were rounded


def _function(name: str) -> Callable[[Array, Array], float]:
    if name in _CORRELATIONS:
        from scipy import stats

        correlate = getattr(stats, _CORRELATIONS[name])
        # Predictions may be constant in one part alone. To fail then would tell which rows are in that part.
        return lambda truth, predicted: float(correlate(truth, predicted)[0]) if np.ptp(predicted) else 0.0
    from sklearn import metrics

    function, keywords = _SKLEARN[name]
    return lambda truth, predicted: float(getattr(metrics, function)(truth, predicted, **keywords))


class _ByColumn(Task):
    """Scores each column of a submission by itself, and takes the mean."""

    def read_answers(self, faults: Faults) -> None:
        self.name: str = self.metric["name"]
        self.classes: dict[str, Classes] = {}
        self.answers: dict[str, Array] = {}  # for the scored rows, by the submission's heading
        may_be_notes = len(self.solution.targets) > 1 and "target" not in self.metric
        for target in self.solution.targets:
            with faults.noting("If that column holds no answers, set the metric's `target`." if may_be_notes else ""):
                self.answers |= self._answers(self.solution.columns[target].only(self.solution.scored))
        self.headings = list(self.answers)
        for heading, answers in self.answers.items() if self.name in _NEED_VARIED_ANSWERS else ():
            faults.found += [
                f"For {quoted(heading)}, all of {part} have the same answer, so {self.name} is undefined on them."
                for part, marks in self.solution.parts().items()
                if not np.ptp(answers[marks[self.solution.scored]])
            ]

    def scorer(self, submission: Submission) -> Comparison:
        rows = submission.rows[self.solution.scored]
        predictions = [self._predictions(column)[rows] for column in submission.columns]
        function = _function(self.name)

        def pairs(marks: Array) -> Iterator[tuple[Array, Array]]:
            part = marks[self.solution.scored]
            for truth, predicted in zip(self.answers.values(), predictions, strict=True):
                yield truth[part], predicted[part]

        return Comparison(self.name, lambda marks: fmean(function(*pair) for pair in pairs(marks)), pairs)

    def _answers(self, column: Column) -> dict[str, Array]:
        return {column.name: numeric.finite(column)}

    def _predictions(self, column: Column) -> Array:
        return numeric.finite(column)

    def _positive(self, column: Column, classes: Classes) -> labels.Label:
        """Returns the positive one of two classes: as scikit-learn's function has it, or else the later in order."""
        if set(classes.labels) <= {0, 1} or set(classes.labels) == {-1, 1}:
            return 1
        if len(classes.labels) < 2:
            raise FileFault(f"Column {quoted(column.name)} has only one class", names(classes.spellings))
        position = classes.labels.index(1) if 1 in classes.labels and self.name in ("f1", "average_precision") else 1
        self.solution.warnings.append(
            f"In column {quoted(column.name)}, {quoted(classes.spellings[position])} is the positive class. "
            "To choose, write the classes as 1 and 0."
        )
        return classes.labels[position]


class _Regression(_ByColumn):
    """Compares numbers."""

    def _predictions(self, column: Column) -> Array:
        values = numeric.finite(column)
        if self.name in _CORRELATIONS and not np.ptp(values):
            cause = f"Column {quoted(column.name)} has the same value in every row"
            raise FileFault(cause, advice="A correlation needs predictions that differ.")
        return values

    def sample(self) -> list[Array]:
        return [self._varied("0", "1") if self.name in _CORRELATIONS else self._constant("0") for _ in self.headings]


class _Ratings(_ByColumn):
    """Compares whole numbers, whose order matters."""

    def _answers(self, column: Column) -> dict[str, Array]:
        return {column.name: self._predictions(column)}

    def _predictions(self, column: Column) -> Array:
        values, name = labels.whole_numbers(column), quoted(column.name)
        column.refuse(np.abs(values) > 1e15, f"Column {name} has numbers that are too large for ratings")
        if len(np.unique(values)) > _MAX_CLASSES:
            raise FileFault(f"Column {name} has over {_MAX_CLASSES:,} different ratings")
        return values.astype(np.int64)

    def sample(self) -> list[Array]:
        return [self._constant(str(answers.min())) for answers in self.answers.values()]


class _Labels(_ByColumn):
    """Compares class labels."""

    def _answers(self, column: Column) -> dict[str, Array]:
        classes = self.classes[column.name] = labels.classes_of(column)
        name = quoted(column.name)
        if self.name == "balanced_accuracy" and len(classes.labels) > _MAX_CLASSES:
            raise FileFault(f"Column {name} has over {_MAX_CLASSES:,} classes", advice="Use accuracy or f1_macro.")
        if classes.are_numbers and not classes.are_integers and not classes.recur:
            self.solution.warnings.append(f"Column {name} looks like measurements, but {self.name} takes classes.")
        words = [spelling for spelling in classes.spellings if spelling.lower() in numeric.MISSING]
        if words:
            self.solution.warnings.append(f"In column {name}, {names(words)} counts as a class, not as a gap.")
        if len({spelling.casefold() for spelling in classes.spellings}) < len(classes.labels) and classes.recur:
            self.solution.warnings.append(f"Column {name} has classes that differ only in letter case.")
        return {column.name: classes.codes(column)}

    def _predictions(self, column: Column) -> Array:
        classes = self.classes[column.name]
        codes = classes.predicted(column)
        # Only f1_macro tells unknown labels apart.
        return codes if self.name == "f1_macro" else np.minimum(codes, len(classes.labels))

    def sample(self) -> list[Array]:
        return [
            self._constant(classes.spellings[0] if classes.recur else "0" if classes.are_numbers else "unknown")
            for classes in self.classes.values()
        ]


class _TwoLabels(_ByColumn):
    """Compares a positive and a negative label."""

    def read_answers(self, faults: Faults) -> None:
        self._positives: dict[str, int] = {}
        super().read_answers(faults)

    def _answers(self, column: Column) -> dict[str, Array]:
        classes = labels.classes_of(column)
        if len(classes.labels) > 2:
            cause = f"f1 takes two classes, but column {quoted(column.name)} has more"
            raise FileFault(cause, names(classes.spellings), "Use f1_macro.")
        if classes.labels in ((0,), (1,)):
            classes = Classes((0, 1), ("0", "1"), recur=True)
        self.classes[column.name] = classes
        self._positives[column.name] = classes.labels.index(self._positive(column, classes))
        answers = self._predictions(column)
        self.solution.warnings.extend(
            f"In column {quoted(column.name)}, none of {part} is positive, so their f1 is always 0."
            for part, marks in self.solution.parts().items()
            if not answers[marks[self.solution.scored]].any()
        )
        return {column.name: answers}

    def _predictions(self, column: Column) -> Array:
        classes = self.classes[column.name]
        codes = classes.predicted(column)
        column.refuse(codes > 1, f"Column {quoted(column.name)} has values other than {names(classes.spellings)}")
        is_positive: Array = codes == self._positives[column.name]
        return is_positive.astype(np.int8)

    def sample(self) -> list[Array]:
        return [self._constant(classes.spellings[0]) for classes in self.classes.values()]


class _Probabilities(_ByColumn):
    """Takes a number for each class: its probability or, where only the order matters, any score."""

    def _answers(self, column: Column) -> dict[str, Array]:
        classes, name = labels.classes_of(column), quoted(column.name)
        codes = classes.codes(column)
        if len(classes.labels) <= 2:
            positive = self._positive(column, classes)
            return {column.name: np.array([label == positive for label in classes.labels], np.int8)[codes]}
        if len(classes.labels) > _MAX_CLASSES or (classes.are_numbers and not classes.are_integers):
            raise FileFault(f"{self.name} takes classes, but column {name} has", names(classes.spellings))
        if len(self.solution.targets) > 1:
            cause = f"With several targets, {self.name} takes two classes in each, but column {name} has more"
            raise FileFault(cause, names(classes.spellings))
        self.solution.warnings.append(
            f"Column {name} has {len(classes.labels)} classes, so a submission needs a column for each: "
            f"{names(classes.spellings)}."
        )
        return {spelling: (codes == code).astype(np.int8) for code, spelling in enumerate(classes.spellings)}

    def sample(self) -> list[Array]:
        return [
            self._constant(f"{1 / len(self.headings):.6g}" if self._is_one_of_many else "0.5") for _ in self.headings
        ]

    @property
    def _is_one_of_many(self) -> bool:
        """Tells whether each row has exactly one of several classes."""
        return len(self.answers) > 1 and bool((np.sum(list(self.answers.values()), axis=0) == 1).all())


class _LogLoss(_Probabilities):
    """Takes probabilities. Where each row has one of several classes, they must add up to 1."""

    def _predictions(self, column: Column) -> Array:
        values = numeric.finite(column)
        column.refuse((values < 0) | (values > 1), f"Column {quoted(column.name)} has probabilities outside 0 to 1")
        return values

    def scorer(self, submission: Submission) -> Comparison:
        if not self._is_one_of_many:
            return super().scorer(submission)
        from sklearn.metrics import log_loss

        predicted = np.column_stack([self._predictions(column) for column in submission.columns])
        sums, first = predicted.sum(axis=1), submission.columns[0]
        if (wrong := np.abs(sums - 1) > _SUM_TOLERANCE).any():
            shown = replace(first, read_cells=lambda: np.char.mod("%.4g", sums).astype(object))
            shown.refuse(wrong, "The probabilities in some rows do not add up to 1")
        scored, classes = self.solution.scored, range(len(self.headings))
        predicted = (predicted / sums[:, None])[submission.rows[scored]]  # or else a sum above 1 would pay
        truth = np.argmax(list(self.answers.values()), axis=0)

        def score(marks: Array) -> float:
            return float(log_loss(truth[marks[scored]], predicted[marks[scored]], labels=list(classes)))

        def pairs(marks: Array) -> Iterator[tuple[Array, Array]]:
            """Yields one column, since a row's loss depends only on what it gives its true class."""
            rows = np.flatnonzero(marks[scored])
            yield np.ones(len(rows), np.int8), predicted[rows, truth[rows]]

        return Comparison(self.name, score, pairs)


TASKS: dict[str, type[Task]] = {
    **dict.fromkeys(("accuracy", "balanced_accuracy", "f1_macro"), _Labels),
    **dict.fromkeys(("auc", "average_precision"), _Probabilities),
    **dict.fromkeys(("rmse", "mae", "r2", *_CORRELATIONS), _Regression),
    "f1": _TwoLabels,
    "log_loss": _LogLoss,
    "quadratic_kappa": _Ratings,
}
