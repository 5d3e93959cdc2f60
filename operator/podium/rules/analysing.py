"""Decides which of a Phase's boards need their cases analysed, when, and what its status says of that."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from podium.api.analysis import CONTAINER, AnalysisStatus, BoardRequest, worded
from podium.api.competition import Competition
from podium.api.phase import Phase
from podium.contract.reasons import Reason
from podium.rules import disqualification
from podium.rules.board import BoardRules, rank, shown_rules
from podium.rules.case_results import Analysis, StoredResults
from podium.rules.eligibility import eligible
from podium.rules.entries import Entry
from podium.rules.observe import Observation, Stage
from podium.rules.visibility import Viewer

_QUIET_PAUSE = timedelta(seconds=5)
_BUSY_PAUSE = timedelta(seconds=30)  # while more results are on their way
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 10, 600
_KILLED = 137


@dataclass(frozen=True)
class Needs:
    """Holds the analyses of the whole board, and of those that participants and admins see."""

    analyses: Sequence[Analysis] = ()

    @property
    def is_pending(self) -> bool:
        return any(analysis.progress != "Current" for analysis in self.analyses)

    @property
    def requests(self) -> list[BoardRequest]:
        return list({each.request.digest: each.request for each in self.analyses if each.request}.values())

    def condition(self, status: AnalysisStatus | None) -> tuple[bool | None, str, str]:
        """Returns whether `Analysed` holds, its reason and its message."""
        if self.is_pending and status and status.failure:
            return False, "AnalysisFailed", f"The analysis of the cases failed, and is tried again. {status.failure}"
        if self.is_pending:
            return None, "Analysing", "The cases of the standing entries are being analysed."
        notes = [note for analysis in self.analyses for note in analysis.notes]
        message = " ".join(worded(notes))
        return (False, "CasesIncomplete", message) if any(note.advice for note in notes) else (True, "Current", message)


def needs_of(
    whole: Analysis,
    phase: Phase,
    competition: Competition,
    phases: Iterable[Phase],
    entries: Iterable[Entry],
    disqualified: Collection[str],
    now: datetime,
) -> Needs:
    """`whole` is that of the whole board. The public board is needed after the end too, to compare ranks."""
    by_name = {each.name: each for each in (*phases, phase)}
    staying, _ = disqualification.split(eligible(entries, by_name.values(), competition.name), disqualified)
    views: list[BoardRules] = []
    for viewer in (Viewer(by_name), Viewer(by_name, now), Viewer(by_name, now, admin=True)):
        if (rules := shown_rules(phase, competition, viewer)) and rules.leaderboard.uses_cases and rules not in views:
            views.append(rules)
    stored, analyses = StoredResults.of(phase), [whole]
    for rules in views:
        own = (entry for entry in staying if entry.phase in rules.source_phases)
        if analysis := rank(rules.leaderboard, rules.phase, own, 0, rules.parent_boards, stored).analysis:
            analyses.append(analysis)
    return Needs(analyses)


def due(status: AnalysisStatus | None, pending_since: datetime, entries: Iterable[Entry]) -> datetime:
    """Returns when the next analysis may start. Results that arrive close together share one."""
    if status and status.failures:
        seconds = min(_FIRST_RETRY_SECONDS * 2 ** min(status.failures - 1, 20), _LAST_RETRY_SECONDS)
        return status.end_time + timedelta(seconds=seconds)
    if any(entry.busy for entry in entries):
        return max(pending_since, status.end_time if status else pending_since) + _BUSY_PAUSE
    return status.end_time + _QUIET_PAUSE if status else pending_since


def failure_of(observation: Observation) -> str | None:
    """Returns why a Job that is over gave no results, or None if it ended well."""
    if observation.reason is Reason.TIME_LIMIT_EXCEEDED:
        return "It took too long."
    if observation.stage is not Stage.ENDED:
        return f"It was lost: {observation.message}." if observation.stage is Stage.LOST else observation.message
    ended = observation.exits[CONTAINER]
    if ended["exitCode"] == _KILLED:
        return "It was killed, most likely for memory. The cluster's admin should raise runs.refereeResources."
    last_line = ended.get("message", "").strip().rpartition("\n")[2][:500]
    return f"It exited with code {ended['exitCode']}. {last_line}".strip() if ended["exitCode"] else None


def failed(before: AnalysisStatus | None, job: str, failure: str, now: datetime) -> AnalysisStatus:
    """Keeps the earlier results, which may still count for some board."""
    results, failures = (before.results, before.failures or 0) if before else (None, 0)
    return AnalysisStatus(job=job, end_time=now, results=results, failure=failure, failures=failures + 1)
