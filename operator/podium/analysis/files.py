"""Reads the cases of a board's entries from their runs' folders, and lines them up by name."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from podium.analysis.statistics import Floats
from podium.api.analysis import BoardRequest
from podium.contract import cases, volume
from podium.contract.reasons import Failure
from podium.store.folders import cases_files

MAX_VALUES = 10_000_000  # entries times cases, over all of a board's scores, so that it fits in 1 GiB

Positions = NDArray[np.intp]


class TooManyValues(Exception):
    """Ends an analysis that would not fit in memory."""


@dataclass(frozen=True)
class RunCases:
    """Holds one score of one run, for each of its cases."""

    cases: Sequence[str]
    groups: Sequence[str] | None
    values: Floats | None  # None if a case has no score of its own, as with F1
    pseudo: Floats | None = None  # for a built-in metric that is no mean: values whose mean varies as it does
    bounds: tuple[float, float] | None = None
    is_blanked: bool = False  # some values were no numbers, and count as missing


@dataclass(frozen=True)
class CaseMatrix:
    """Holds one score of one Phase. A row is an entry, a column is a case, and a missing value is NaN."""

    units: list[str]  # for each case, what is resampled: its group, or else itself
    values: Floats | None
    for_means: Floats  # `values`, or pseudo-values
    bounds: tuple[float, float] | None
    is_grouped: bool


@dataclass(frozen=True)
class BoardCases:
    """Holds the cases of one board."""

    matrices: dict[tuple[str, str], CaseMatrix]  # by Phase and key
    unreadable: dict[int, str]  # the entries with a file that cannot be read, and why
    headings: list[str]  # all that the files have
    blanked: Sequence[int] = ()  # the entries with values that are no numbers, in a private score that the board uses


def load(root: Path, request: BoardRequest) -> BoardCases:
    """Reads the files under `root`, which is laid out like the volume."""
    wanted = {(phase, key) for term in request.terms for phase in (term.phase, *term.children) for key in term.keys}
    collected = {pair: _Collector(len(request.folders)) for pair in sorted(wanted)}
    held = 0
    unreadable: dict[int, str] = {}
    blanked: list[int] = []
    headings: set[str] = set()
    for entry, folders in enumerate(request.folders):
        for phase, folder in folders.items():
            try:
                found = dict(_read(root / folder))
            except (Failure, ValueError, KeyError, BadZipFile, FileNotFoundError) as error:
                unreadable[entry] = cases.cause_of(error) if isinstance(error, Failure) else "Its file is damaged"
                continue
            headings.update(found)
            for key in found.keys() & {key for run, key in wanted if run == phase}:
                collected[phase, key].add(entry, found[key])
                held += len(found[key].cases)
            if any(run.is_blanked and (phase, key) in wanted for key, run in found.items()):
                blanked.append(entry)
            found.clear()  # before the next is read: a million names take 150 MB
            if held > MAX_VALUES:
                raise TooManyValues
    if sum(collector.size for collector in collected.values()) > MAX_VALUES:
        raise TooManyValues
    matrices = {pair: matrix for pair, collector in collected.items() if (matrix := collector.matrix())}
    return BoardCases(matrices, unreadable, sorted(headings), blanked)


def _read(run: Path) -> Iterator[tuple[str, RunCases]]:
    paths = {path.name.lower(): path for path in cases_files(run)}
    if cases.FILE in paths:
        with paths[cases.FILE].open("rb") as file:
            table = cases.parse(file.read(cases.MAX_BYTES + 1))
        for key, values in table.scores.items():
            yield key, RunCases(table.cases, table.groups, np.frombuffer(values), is_blanked=key in table.blanked)
    elif paths:
        with np.load(run / volume.OUTPUT / cases.BUILT_IN_FILE) as arrays:
            for key in {name.rpartition(".")[0] for name in arrays}:
                yield key, _built_in(arrays, key)


def _built_in(arrays: Mapping[str, Floats], key: str) -> RunCases:
    groups, values, pseudo = (arrays.get(f"{key}.{part}") for part in ("groups", "values", "pseudo"))
    if (either := pseudo if values is None else values) is None:
        raise ValueError("it is incomplete")
    names = _row_names(arrays[f"{key}.cases"].tobytes(), len(either))
    low, high = map(float, arrays[f"{key}.bounds"])
    listed = None if groups is None else json.loads(groups.tobytes())
    return RunCases(names, listed, values, pseudo, (low, high))


@lru_cache(2)
def _row_names(digest_of_ids: bytes, count: int) -> list[str]:
    """Names a solution's rows by their position, so that only runs on the same ids are paired."""
    return [f"{digest_of_ids.hex()[:8]}:{position:07}" for position in range(count)]


@dataclass
class _Collector:
    """Gathers one score's cases from one entry after another. Most list the same cases, and share their positions."""

    entries: int
    runs: dict[int, tuple[Positions, Floats | None, Floats | None]] = field(default_factory=dict)
    positions: dict[str, int] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    bounds: tuple[float, float] | None = None
    last: tuple[Sequence[str], Sequence[str] | None, Positions] | None = None

    @property
    def size(self) -> int:
        return self.entries * len(self.positions)

    def add(self, entry: int, run: RunCases) -> None:
        if not self.last or self.last[:2] != (run.cases, run.groups):
            known = self.positions
            self.last = run.cases, run.groups, np.array([known.setdefault(case, len(known)) for case in run.cases])
            self.groups.update(zip(run.cases, run.groups or (), strict=False))
        self.runs[entry], self.bounds = (self.last[2], run.values, run.pseudo), run.bounds

    def matrix(self) -> CaseMatrix | None:
        """Returns the cases for which some entry has a value, in order of their names. It forgets the runs."""
        used = np.zeros(len(self.positions), bool)
        for positions, values, _ in self.runs.values():
            used[positions if values is None else positions[~np.isnan(values)]] = True
        if not (names := sorted(case for case, position in self.positions.items() if used[position])):
            return None
        order = np.array([self.positions[case] for case in names])
        runs, self.runs, self.last = self.runs, {}, None
        own = [(entry, at, values) for entry, (at, values, _) in runs.items() if values is not None]
        scores = for_means = self._filled(own, order) if own else None
        if for_means is None or any(pseudo is not None for _, _, pseudo in runs.values()):
            either = ((entry, at, values if pseudo is None else pseudo) for entry, (at, values, pseudo) in runs.items())
            for_means = self._filled(either, order)
        units = [self.groups.get(case, case) for case in names]
        return CaseMatrix(units, scores, for_means, self.bounds, bool(self.groups))

    def _filled(self, rows: Iterable[tuple[int, Positions, Floats | None]], order: Positions) -> Floats:
        matrix = np.full((self.entries, len(order)), np.nan)
        for entry, positions, values in rows:
            row = np.full(len(self.positions), np.nan)
            row[positions] = values
            matrix[entry] = row[order]
        return matrix
