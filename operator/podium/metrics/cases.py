"""Writes the values of single rows, from which a built-in metric's confidence intervals are resampled."""

import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import jackknife, private_log
from .columns import Array, Column
from .row_scores import ROW_SCORES
from .solution import Solution
from .task import Comparison

MAX_ROWS = 1_000_000

_BOUNDS = {
    **dict.fromkeys(("accuracy", "balanced_accuracy", "f1", "f1_macro", "auc", "average_precision"), (0.0, 1.0)),
    **dict.fromkeys(("quadratic_kappa", "pearson", "spearman"), (-1.0, 1.0)),
    **dict.fromkeys(("log_loss", "rmse", "mae"), (0.0, math.inf)),
    "r2": (-math.inf, 1.0),
}


def write(path: Path, solution: Solution, comparison: Comparison, parts: Mapping[str, tuple[Array, float]]) -> None:
    """Writes the whole file or none. `parts` has the marks of the rows and their score, by the score's key."""
    if solution.scored.sum() > MAX_ROWS:
        private_log.note(f"The solution has over {MAX_ROWS:,} scored rows, so {path.name} is not written.")
        return
    arrays: dict[str, Any] = {}
    for key, (marks, score) in parts.items():
        try:
            arrays |= {f"{key}.{kind}": array for kind, array in _arrays(solution, comparison, marks, score).items()}
        except Exception:  # the other key stays, as a missing public interval would tell about the private rows
            private_log.note_failure(f"The cases of {key} could not be computed, so {path.name} lacks them.")
    if not arrays:
        return
    unfinished = path.with_suffix(".unfinished")
    try:
        with unfinished.open("wb") as file:
            np.savez_compressed(file, **arrays)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _arrays(solution: Solution, comparison: Comparison, marks: Array, score: float) -> dict[str, Array]:
    name = comparison.name
    # Rows are paired by position. Their ids would double the file, and tell which rows are private.
    ids = hashlib.sha256(_as_json(solution.id, marks).tobytes()).digest()
    arrays = {"cases": np.frombuffer(ids, np.uint8), "bounds": np.array(_BOUNDS[name])}
    if solution.group:
        arrays["groups"] = _as_json(solution.group, marks)
    if name in ROW_SCORES:
        total, count = np.zeros(1), 0
        for truth, predicted in comparison.pairs(marks):  # one at a time, as there may be thousands
            total, count = total + ROW_SCORES[name](truth, predicted), count + 1
        arrays["values"] = total / count
    if name in jackknife.CHANGES:
        arrays["pseudo"] = jackknife.pseudo_values(name, comparison.pairs(marks), score)
    return arrays


def _as_json(column: Column, marks: Array) -> Array:
    """Returns the cells as the bytes of a JSON list, since an array of texts is padded or needs pickle."""
    text = json.dumps(column.cells[marks].tolist(), ensure_ascii=False, separators=(",", ":"))
    return np.frombuffer(text.encode(), np.uint8)
