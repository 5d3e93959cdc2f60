"""Checks each Phase that is scored by a metric: its solution, its metric file, and the boards that show its scores."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from podium.api.competition import Competition
from podium.api.leaderboard import Column, Leaderboard
from podium.api.phase import Phase
from podium.api.programs import Metric
from podium.api.sources import Source
from podium.bundles import metric_files, offline_sources
from podium.bundles.model import Imported
from podium.bundles.objects import model_of, phases_in
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.metrics.inspection import Description, SolutionError, describe
from podium.rules.board import parents_of, stated_leaderboard
from podium.rules.metric_boards import metric_of


def check(imported: Imported, file_of: Callable[[Json], str]) -> None:
    """The objects must have passed `checks.check`."""
    phases = phases_in(imported.objects)
    for manifest, phase in zip(imported.of_kind("Phase"), phases, strict=True):
        if metric := metric_of(phase):
            with tempfile.TemporaryDirectory(prefix="podium-") as scratch:
                _PhaseCheck(imported, file_of(manifest), phase, metric, Path(scratch)).run(phases)


class _PhaseCheck:
    """Reports the problems of one Phase."""

    def __init__(self, imported: Imported, file: str, phase: Phase, metric: Metric, scratch: Path) -> None:
        self._imported, self._file, self._phase, self._metric, self._scratch = imported, file, phase, metric, scratch

    def run(self, phases: list[Phase]) -> None:
        spec, parents = self._phase.spec, parents_of(self._phase, phases)
        if spec.children:
            advice = "Give it to the children, and combine their scores in a computed column."
            self._error("scoring.metric", f"A parent has no predictions for a metric to score. {advice}")
            return
        if spec.mode == "Concurrent":
            self._error("mode", "A metric scores the finished predictions, so use Sequential.")
        if self._metric.file and spec.scoring and spec.scoring.source:
            self._check_metric_file(spec.scoring.source, self._metric.file)
        solution = None
        if spec.reference_data:
            solution = self._describe(spec.reference_data)
        elif spec.accepts_submissions or parents or all(other.spec.extends != self._phase.name for other in phases):
            self._error("referenceData", "A metric needs a solution file. Add `referenceData: {local: solution.csv}`.")
        self._check_boards(solution, parents)

    def _error(self, field: str, message: str) -> None:
        self._imported.error(self._file, f"Phase/{self._phase.name} spec.{field}", message)

    def _warn(self, field: str, message: str) -> None:
        self._imported.warn(self._file, f"Phase/{self._phase.name} spec.{field}", message)

    def _lay_out(self, source: Source, kind: Literal["program", "data"], field: str) -> Path | None:
        try:
            path = offline_sources.lay_out(self._imported, source, kind, self._scratch)
        except Failure as failure:
            self._error(field, failure.message.replace("\n", " "))
            return None
        if path is None:
            self._warn(field, "It is not on this machine, so it was not checked. Try it with a test submission.")
        return path

    def _check_metric_file(self, source: Source, file: str) -> None:
        path = self._lay_out(source, "program", "scoring.source")
        if path and (fault := metric_files.fault_of(path, file, self._metric.keywords or {})):
            self._error("scoring.metric.file", fault)

    def _describe(self, source: Source) -> Description | None:
        if not (path := self._lay_out(source, "data", "referenceData")):
            return None
        try:
            solution = describe(path, self._metric.json_dict())
        except SolutionError as error:
            for fault in error.faults:
                self._error("referenceData", fault)
            return None
        for warning in solution.warnings:
            self._warn("referenceData", warning)
        return solution

    def _check_boards(self, solution: Description | None, parents: list[Phase]) -> None:
        metric, name = self._metric, self._phase.spec.competition
        manifests = (found for found in self._imported.of_kind("Competition") if found["metadata"]["name"] == name)
        competition = model_of(Competition, next(manifests, {"metadata": {"name": name}, "spec": {}}))
        shown = set()
        for owner in (self._phase, *parents):
            if board := stated_leaderboard(owner, competition):
                shown |= self._check_board(owner, board, solution)
                shown |= self._check_cases(owner, board)
        is_read_by_parent = any(parent.spec.scoring for parent in parents)
        if solution and solution.private and shown and metric.private_key not in shown and not is_read_by_parent:
            is_default = not (metric.usage or competition.spec.leaderboard or parents)
            remedy = f"Set `usage: {solution.usage}`, or add that column" if is_default else "Add that column"
            cause = f"The solution has Private rows, but no leaderboard has {metric.private_key}"
            self._warn("scoring.metric", f"{cause}, so they count for nothing. {remedy}.")

    def _check_cases(self, owner: Phase, board: Leaderboard) -> set[str]:
        """Checks that the metric has the cases which the board needs of it, and returns the keys ranked over them."""
        if not board.uses_cases:
            return set()
        from podium.metrics.row_scores import ROW_SCORES  # late, since it loads NumPy

        metric, where = self._metric, f"{owner.name}'s leaderboard"
        keys = {column.key.lower() for column in board.columns if column.over_cases}
        keys &= {metric.key, metric.private_key}
        if metric.file and (keys or board.uncertainty):
            cause = f"A metric file gives no score for each case, so {where} gets no intervals or ranks over cases"
            self._warn("scoring.metric", f"{cause} from it. Use a built-in metric, or a scorer that writes cases.csv.")
        elif keys and metric.name not in ROW_SCORES:
            cause = f"One row has no {metric.name}, so {where} cannot rank over cases"
            self._error("scoring.metric", f"{cause}. Remove overCases, or use one of {', '.join(sorted(ROW_SCORES))}.")
        return keys

    def _check_board(self, owner: Phase, board: Leaderboard, solution: Description | None) -> set[str]:
        """Checks the columns that read this Phase's scores, and returns their keys."""
        metric = self._metric

        def is_ours(column: Column) -> bool:
            return not column.computed and (column.phase or owner.name) == self._phase.name

        given = {metric.key, *([metric.private_key] if not solution or solution.private else [])}
        keys = " and ".join(sorted(given))
        ordering = {column.key.lower() for column in board.needed_for(board.sort_names[:1]) if is_ours(column)}
        for column in filter(is_ours, board.columns):
            key, where = column.key.lower(), f"Column {column.name!r} of {owner.name}'s leaderboard"
            lack = "the solution has no Private rows" if key == metric.private_key else f"the metric gives {keys}"
            if key in ordering and ordering.isdisjoint(given):
                self._error("scoring.metric", f"{where} orders it, but {lack}. Every submission would fail.")
            elif key not in given:
                self._warn("scoring.metric", f"{where} will stay empty, because {lack}.")
            elif column.ascending != metric.ascending:
                better = f"a {'lower' if metric.ascending else 'higher'} {metric.key} is better"
                self._warn("scoring.metric", f"{where} is {column.order}, but {better}. Remove its `order`.")
        return {column.key.lower() for column in filter(is_ours, board.columns)}
