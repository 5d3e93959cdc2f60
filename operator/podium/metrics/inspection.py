"""Checks and describes a solution file for its organiser, and writes a sample submission for it."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .faults import SolutionError

__all__ = ["Description", "SolutionError", "describe", "write_sample"]


@dataclass(frozen=True)
class Description:
    """Names a solution's columns as it spells them, and counts its rows by their Usage."""

    id: str
    targets: list[str]
    usage: str | None
    ignored_columns: list[str]
    public: int
    private: int
    ignored: int
    warnings: list[str]


def describe(path: Path, metric: Mapping[str, Any]) -> Description:
    """Checks the solution at `path`, which may be packed or in a folder. Raises a SolutionError with its faults."""
    from .opening import open_task  # imported here, so that commands start without pandas

    solution = open_task(path, metric).solution
    return Description(
        id=solution.id.name,
        targets=solution.targets,
        usage=solution.usage,
        ignored_columns=[name for name in solution.columns if name not in solution.targets],
        public=int(solution.public.sum()),
        private=int(solution.private.sum()),
        ignored=int((~solution.scored).sum()),
        warnings=solution.warnings,
    )


def write_sample(path: Path, metric: Mapping[str, Any], dest: Path) -> None:
    """Writes a valid submission for the solution at `path`. Its rows are in the order of their ids."""
    from . import ids
    from .opening import open_task

    task = open_task(path, metric)
    id_ = task.solution.id
    with dest.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([id_.name, *task.headings])
        writer.writerows(zip(id_.cells[ids.in_order(id_.cells)], *task.sample(), strict=True))
