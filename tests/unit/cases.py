"""Builds a Phase's entries with their cases in a folder, and analyses them as the operator's Job would."""

import math
from datetime import UTC, datetime
from statistics import fmean

from podium.analysis.__main__ import answer
from podium.api.analysis import AnalysisStatus, pack, worded
from podium.api.submission import State
from podium.rules.analysing import needs_of
from podium.rules.board import board_of
from podium.rules.effective import effective_phases
from podium.rules.entries import Entry
from podium.rules.feedback import FeedbackPolicy
from tests.unit import builders
from tests.unit.builders import NOW, after

WITH_INTERVALS = {"columns": [{"name": "dice"}], "uncertainty": {}}
MEAN_RANK = {"name": "mean_rank", "computed": {"function": "MeanRank", "overCases": "dice"}}
STATED_MEAN_RANK = MEAN_RANK | {"computed": MEAN_RANK["computed"] | {"caseOrder": "Descending"}}
LATER = datetime(2099, 1, 1, tzinfo=UTC)


def cases_csv(columns, groups=None):
    """Takes each column's values by case, or as a list. None is an empty cell."""
    columns = {key: each if isinstance(each, dict) else dict(enumerate(each)) for key, each in columns.items()}
    lines = [["case", *(["group"] if groups else []), *columns]]
    for case in dict.fromkeys(case for values in columns.values() for case in values):
        cells = ["" if (value := values.get(case)) is None else repr(float(value)) for values in columns.values()]
        lines.append([f"c{case}", *([f"g{groups[case]}"] if groups else []), *cells])
    return "".join(",".join(line) + "\n" for line in lines)


def mean(values):
    known = [value for value in (values.values() if isinstance(values, dict) else values) if value is not None]
    return fmean(known) if known else math.nan


class Contest:
    """Holds a Phase named main, its children if it has any, and its entries."""

    def __init__(self, root, leaderboard, children=(), **spec):
        self.root, self.competition, self.entries, self.disqualified = root, builders.competition(), [], ()
        children = children if isinstance(children, dict) else {name: {} for name in children}
        main = builders.phase(leaderboard=leaderboard, children=[{"phase": name} for name in children], **spec)
        others = [builders.phase(name, acceptsSubmissions=False, **own) for name, own in children.items()]
        self.phases = effective_phases([main, *others], self.competition)

    def add(self, participant, groups=None, scores=None, runs=None, fields=None, **columns):
        """Adds an entry. Its scores are the means of its cases, unless `scores` has others, by run."""
        name, given, folders = f"{participant}-{len(self.entries)}", {}, []
        for run, own in (runs or {"main": columns}).items():
            folders.append((run, f"results/{name}/{run}"))
            (output := self.root / folders[-1][1] / "output").mkdir(parents=True)
            if own:
                (output / "cases.csv").write_text(cases_csv(own, groups))
            given[run] = {key: mean(values) for key, values in own.items()}
        given |= scores or {}
        facts = {"state": State.SUCCEEDED, "scores": given, "folders": tuple(folders), **(fields or {})}
        self.entries.append(Entry(name, "main", participant, after(len(self.entries)), **facts))
        return self.entries[-1]

    def needs(self, now=NOW):
        arguments = self.phases[0], self.competition, self.phases, self.entries, self.disqualified
        return needs_of(self.board().analysis, *arguments, now)

    def analyse(self, now=NOW):
        """Stores the results in the Phase's status, and returns the whole board."""
        status = AnalysisStatus(job="job", end_time=now, results=answer(self.root, pack(self.needs(now).requests)))
        main = self.phases[0]
        self.phases[0] = main.model_copy(update={"status": main.status.model_copy(update={"analysis": status})})
        return self.board()

    def board(self):
        return board_of(self.phases[0], self.competition, self.phases, self.entries, None, self.disqualified)

    def shown(self, now=NOW):
        """Returns the board as a participant sees it."""
        return FeedbackPolicy(self.competition, self.phases, now, admin=False).board("main", self.entries)


def rank_intervals(board):
    return {row.participant: (row.rank_low, row.rank_high) for row in board.rows}


def notes(board):
    return " ".join(worded(board.analysis.notes))
