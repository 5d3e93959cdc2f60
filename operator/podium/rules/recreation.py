"""Decides what becomes of Phases and Submissions that were created again, as by Velero or `kubectl replace --force`.

Such an object has a new UID and creation time. Its status comes a moment later, or never.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from podium.api.phase import Phase, Tally
from podium.api.submission import State, Submission
from podium.contract.reasons import Reason
from podium.rules import lifecycle, rescoring
from podium.rules.entries import Entry

_STARTS_OVER = "It was restored with no result, and is admitted again with its original time."


def tally(phase: Phase, entries: Iterable[Entry]) -> Tally:
    """Counts the Phase's results. A restored Phase keeps its old tally until as many results are back.

    A parent counts its own, and is one result here. Otherwise each Submission would cost a write to every child.
    """
    ended = Counter(entry.phase for entry in entries if entry.admitted and entry.state.final)
    own = ended.pop(phase.name, 0)
    results = own + len(ended)
    old = phase.status.tally or Tally()
    if phase.awaits_results and (old.results is None or results < old.results):
        return old
    return Tally(uid=phase.metadata.uid, results=results)


def is_incomplete(phases: Iterable[Phase], entries: Iterable[Entry]) -> bool:
    """Tells whether any result of these Phases has yet to be restored."""
    return any(phase.awaits_results for phase in phases) or any(entry.restoring for entry in entries)


def to_label(entries: Sequence[Entry], closed: bool) -> list[str]:
    """Returns the Submissions that are to get the label with their time, which outlasts their status.

    A label costs a write. So while the Phase is open, only each participant's first by name gets one: tools create
    objects in that order, and the participant's others wait for it. Once it has closed, all do, or they would be late.
    """
    ended = sorted((entry for entry in entries if not entry.busy and not entry.test), key=lambda entry: entry.name)
    if not closed:
        ended = list({(entry.participant, entry.baseline): entry for entry in reversed(ended)}.values())
    return [entry.name for entry in ended if not entry.labelled]


def start_over(submission: Submission, now: datetime) -> Submission:
    """Drops the work under way of a restored Submission, whose Jobs and revision belonged to the old objects.

    A rescore is asked for again. Any other work goes back to admission.
    """
    status = submission.status
    if status.previous:
        rolled_back = rescoring.roll_back(submission, now)
        return lifecycle.changed(rolled_back, rescore=max(0, (status.rescore or 0) - 1))
    blank = lifecycle.blank(submission)
    return lifecycle.with_state(blank, State.PENDING, Reason.RETRYING, _STARTS_OVER, now)
