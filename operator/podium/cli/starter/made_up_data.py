"""Makes up a small dataset, for a competition that is started with no solution file."""

import csv
import random
from collections.abc import Iterable
from pathlib import Path

_FOR_NUMBERS = {"rmse", "mae", "r2", "pearson", "spearman"}
_TRAINING_ROWS, _TEST_ROWS = 200, 100


def write_dataset(metric: str, seed: int, solution: Path, data: Path) -> None:
    """Writes the solution, and train.csv and test.csv in `data`. The target is a number or a class, by `metric`."""
    chance = random.Random(seed)
    rows = []
    for number in range(1, _TRAINING_ROWS + _TEST_ROWS + 1):
        x1, x2 = round(chance.gauss(), 3), round(chance.gauss(), 3)
        value = x1 - x2 / 2 + chance.gauss(0, 0.7)
        rows.append((number, x1, x2, round(value, 3) if metric in _FOR_NUMBERS else int(value > 0)))
    training, test = rows[:_TRAINING_ROWS], rows[_TRAINING_ROWS:]
    _write(data / "train.csv", ("id", "x1", "x2", "target"), training)
    _write(data / "test.csv", ("id", "x1", "x2"), (row[:3] for row in test))
    _write(
        solution, ("id", "target", "Usage"), ((row[0], row[3], chance.choice(("Public", "Private"))) for row in test)
    )


def _write(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
