"""Answers one board's request. The operator's Job and `podium report` both call this, and so get the same numbers."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from podium.analysis import files, statistics
from podium.analysis.estimates import MIN_UNITS, Estimate, Marks, estimate, weighted_sum
from podium.analysis.files import BoardCases, CaseMatrix
from podium.analysis.mean_ranks import MeanRanks, mean_ranks
from podium.api.analysis import NO_WIDTH, BoardRequest, BoardResult, Note, Target, Term
from podium.contract.cases import FILE, MAX_CASES

_FEW_UNITS = 30
_NAMES_SHOWN = 5


def analyse(root: Path, request: BoardRequest) -> BoardResult:
    """Reads the entries' cases under `root`, which is laid out like the volume."""
    try:
        return BoardAnalysis(request, files.load(root, request)).result
    except files.TooManyValues:
        return too_large(
            request, f"One board takes {files.MAX_VALUES:,} scores: its entries times their cases, in all its columns."
        )


def too_large(request: BoardRequest, advice: str) -> BoardResult:
    note = Note(text="This board has too many scores for its cases to be analysed.", advice=advice)
    return BoardResult(digest=request.digest, submissions=[], notes=[note])


class BoardAnalysis:
    """Holds one board's cases, and what follows from them."""

    def __init__(self, request: BoardRequest, cases: BoardCases) -> None:
        self.request, self._cases = request, cases
        self.ranked: Marks = ~np.array(request.baselines, bool)
        self._terms = {term.column: term for term in request.terms}
        self._notes: list[Note] = []
        self._estimates: dict[str, Estimate | None] = {}
        self._mean_ranks = {term.column: self._ranked_over_cases(term) for term in request.terms if term.ties}

    @cached_property
    def result(self) -> BoardResult:
        request = self.request
        if unreadable := self._cases.unreadable:
            causes = ". ".join(list(dict.fromkeys(unreadable.values()))[:3])
            advice = f"They are {self._names(unreadable)}. {causes}. Mend scoring, and rescore them."
            self._note("The cases of some entries cannot be read.", advice)
        if blanked := self._cases.blanked:
            advice = f"They are in a private column of {FILE}, for {self._names(blanked)}."
            self._note("Values that are not finite numbers count as missing.", advice)
        ranks = self._rank_intervals(request.order, request.level) if request.order and request.level else {}
        bounds = self._score_intervals(request.shown, request.level) if request.shown and request.level else {}
        return BoardResult(
            digest=request.digest,
            submissions=request.submissions,
            mean_ranks={name: found.values.tolist() for name, found in self._mean_ranks.items() if found},
            ranks=ranks,
            bounds=bounds,
            notes=self._notes,
        )

    def matrices(self, term: Term) -> list[CaseMatrix]:
        """Returns the term's cases: those of its Phase's own run, or else those of the children."""
        found = self._cases.matrices
        places = ((runs, key) for key in term.keys for runs in ([term.phase], term.children))
        return next(
            filter(None, ([found[run, key] for run in runs if (run, key) in found] for runs, key in places)), []
        )

    def estimate(self, target: Target) -> Estimate | None:
        """Returns None if the column is no weighted mean of cases, or no entry has them."""
        if target.column not in self._estimates:
            terms = {name: each for name in target.weights if (each := self._of_term(self._terms[name]))}
            is_whole = terms and len(terms) == len(target.weights)
            self._estimates[target.column] = weighted_sum(terms, target.weights) if is_whole else None
        return self._estimates[target.column]

    def _of_term(self, term: Term) -> Estimate | None:
        if term.ties:
            found = self._mean_ranks[term.column]
            return estimate(found.matrices, np.where(self.ranked, found.values, np.nan)) if found else None
        if not (matrices := self.matrices(term)):
            self._note("There are no intervals, because no entry has a score for each case.", self._how_to_get(term))
            return None
        return estimate(matrices, np.array(term.scores, float))

    def _ranked_over_cases(self, term: Term) -> MeanRanks | None:
        assert term.ties, "only such a term is ranked"
        matrices = self.matrices(term)
        if not (found := mean_ranks(matrices, self.ranked, term.ascending, term.ties)):
            is_no_mean = matrices and all(matrix.values is None for matrix in matrices)
            advice = f"One case has no {term.key}, so remove overCases." if is_no_mean else self._how_to_get(term)
            if self.ranked.any():
                self._note("There is no mean rank, because no entry has a score for each case.", advice)
        elif len(found.incomplete):
            advice = f"Lacking some {term.key}: {self._names(found.incomplete)}."
            self._note("An entry ranks last on each case for which it has no score.", advice)
        return found

    def _how_to_get(self, term: Term) -> str:
        needed = f"Scoring must write {FILE} with a column {term.key!r}."
        if headings := self._cases.headings:
            return f"{needed} It has {', '.join(map(repr, headings[:10]))}."
        return f"{needed} A built-in metric needs none, up to {MAX_CASES:,} rows. Rescore what was scored before."

    def _names(self, entries: Iterable[int]) -> str:
        names = list(dict.fromkeys(self.request.submissions[entry] for entry in entries))
        return ", ".join(names[:_NAMES_SHOWN]) + (
            f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        )

    def _rank_intervals(self, target: Target, level: float) -> dict[int, tuple[int, int]]:
        """An entry with a score and no usable cases may be above or below any other. One with no score is below."""
        if not (found := self._checked(target)) or not len(usable := np.flatnonzero(found.usable & self.ranked)):
            return {}
        keys = found.means[usable] * (1 if target.ascending else -1)
        unknown = int((self.ranked & ~found.usable & ~np.isnan(found.scores)).sum())
        intervals = statistics.rank_intervals(keys, found.errors[usable], len(found.units), level)
        erratic = statistics.erratic(keys, found.errors[usable]) & np.array([best == 1 for best, _ in intervals])
        if erratic.any():
            self._note("An entry whose score rests on a few extreme cases has no range of ranks.")
        pairs = zip(usable, intervals, erratic, strict=True)
        return {int(entry): (best, worst + unknown) for entry, (best, worst), is_erratic in pairs if not is_erratic}

    def _score_intervals(self, target: Target, level: float) -> dict[int, tuple[float, float]]:
        if not (found := self._checked(target)) or not len(usable := np.flatnonzero(found.usable)):
            return {}
        intervals = statistics.score_intervals(found.means[usable], found.errors[usable], len(found.units), level)
        bounds = {}
        for entry, interval in zip(map(int, usable), intervals, strict=True):
            score, (least, most) = float(found.scores[entry]), found.bounds[entry]
            if cases := int(found.right_or_wrong[entry]):
                interval, least, most = np.array(statistics.wilson_interval(min(max(score, 0), 1), cases, level)), 0, 1
            low, high = np.clip(statistics.rounded(*map(float, interval)), *statistics.rounded(least, most))
            bounds[entry] = min(float(low), score), max(float(high), score)
        if any(low == high and self.ranked[entry] for entry, (low, high) in bounds.items()):
            self._note(NO_WIDTH.text)
        return bounds

    def _checked(self, target: Target) -> Estimate | None:
        """Returns the estimate, and notes why entries get no interval from it, or only a rough one."""
        if not target.weights:
            advice = f"Column {target.column!r} is neither a score, a Mean or Sum of scores, nor a rank overCases."
            self._note("A column that is not a mean over cases has no intervals.", advice)
        if not (found := self.estimate(target)):
            return None
        scored, units = ~np.isnan(found.scores), "groups of cases" if found.is_grouped else "cases"
        some = "Some entries have" if found.usable.any() else "There are"

        def note(marks: Marks, cause: str, advice: str) -> None:
            if len(entries := np.flatnonzero(marks & scored)):
                self._note(f"{some} no intervals, because {cause}.", f"That affects {self._names(entries)}. {advice}")

        note(~found.has_cases, "scores for each case are missing", "If scoring now writes them, rescore.")
        note(
            found.has_cases & ~found.is_mean,
            "the score is not the mean of its cases",
            f"In {FILE}, give each case the value whose mean is column {target.column!r}, and leave out the others.",
        )
        note(found.is_mean & ~found.has_enough, f"there are too few {units}", f"Intervals take at least {MIN_UNITS}.")
        if found.usable.any() and len(found.units) < _FEW_UNITS:
            self._note(f"With fewer than {_FEW_UNITS} {units}, the intervals are rough.")
        return found

    def _note(self, text: str, advice: str = "") -> None:
        if (note := Note(text=text, advice=advice)) not in self._notes:
            self._notes.append(note)
