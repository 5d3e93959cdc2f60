"""Opens the task for a solution and its metric."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import solution as solutions
from .built_in import TASKS
from .faults import names
from .metric_file import FileTask
from .task import Task


def open_task(path: Path, metric: Mapping[str, Any]) -> Task:
    """Reads and checks the solution at `path`, or raises a SolutionError. It does not load a metric file."""
    faults = solutions.Faults()
    solution = solutions.read(path, metric, faults)
    task = (TASKS[metric["name"]] if "name" in metric else FileTask)(solution, metric)
    task.read_answers(faults)
    faults.raise_any()
    if len(solution.targets) > 1 and "target" not in metric:
        advice = "To leave some out, or to confirm them, set the metric's `target`."
        solution.warnings.append(f"All of {names(solution.targets)} are taken for answers. {advice}")
    return task
