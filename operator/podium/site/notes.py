"""Words what a Submission counts for: on the board, in the quota, and after what the organiser did to it."""

from collections.abc import Iterator

from podium.api.common import find_condition
from podium.api.phase import Phase
from podium.api.submission import State, Submission
from podium.contract.conditions import ConditionType
from podium.rules import quota
from podium.rules.entries import Entry
from podium.site.schemas.submissions import Note
from podium.site.standings import Standings
from podium.site.wording import moment

_WHICH_STANDS = {
    "Best": "{your} best submission",
    "Last": "{your} latest scored submission",
    "All": "every scored submission",
    "Chosen": "the submission that {you} chose",
    "NoneChosen": "{your} latest scored submission, since {you} chose none",
    "Finals": "the best of {your} finals",
}


def board_note(
    submission: Submission, entry: Entry, standings: Standings, disqualified: str | None, is_own: bool
) -> tuple[bool | None, Note | None]:
    """Returns whether it stands on the board, or None if that is withheld, and why."""
    words = {"your": "your", "you": "you"} if is_own else {"your": "the participant's", "you": "the participant"}
    if entry.test:
        message = "It is an organiser's trial: on no leaderboard, and outside the schedule and the quota."
        return False, Note(kind="Trial", label="Trial", message=message)
    if excluded := submission.spec.excluded:
        message = f"The organiser took it off the leaderboard: {excluded.reason}"
        return False, Note(kind="Excluded", label="Excluded", message=message)
    if entry.baseline:
        message = "It is an organiser's reference result, which the leaderboard shows with no rank."
        return entry.competes, Note(kind="Baseline", label="Baseline", message=message)
    if not (standings.stated or standings.shown) or not entry.state.final:
        return False, None
    if not entry.competes:
        return False, Note(kind="NotOnBoard", message="It has no score, so it is not on the leaderboard.")
    if disqualified:
        message = f"It is on no leaderboard, since its participant is disqualified: {disqualified}"
        return False, Note(kind="Disqualified", label="Disqualified", message=message)
    if entry.name in standings.over_quota:
        message = (
            "It is not on the leaderboard: it had failed at no cost before it was rescored, and {your} other "
            "submissions fill the quota."
        )
        return False, Note(kind="OverQuota", label="Over quota", message=message.format(**words))
    which = _WHICH_STANDS[_rule(standings)].format(**words)
    if standings.standing is None:
        message = f"The leaderboard takes {which}. Whether that is this one is not shown now."
        return None, Note(kind="BoardWithheld", message=message)
    shown, stated = standings.shown, standings.stated
    is_public = shown and stated and shown.leaderboard.sort_names != stated.sort_names
    board = "public leaderboard" if is_public else "leaderboard"
    if entry.name not in standings.standing:
        return False, Note(kind="NotOnBoard", message=f"It is not on the {board}, which takes {which}.")
    if not shown:
        return True, Note(kind="OnBoard", label="Counts", message=f"It counts: the leaderboard takes {which}.")
    return True, Note(kind="OnBoard", label="On the board", message=f"It is on the {board}, which takes {which}.")


def costs_quota(entry: Entry, phase: Phase) -> bool | None:
    """Returns None if the Phase does not limit the number of Submissions, or the operator has yet to see it."""
    limits = phase.spec.quota
    if (limits.total is None and limits.per_day is None) or entry.undecided:
        return None
    return quota.counts(entry, limits, phase.spec.is_blind)


def quota_note(entry: Entry, costs: bool | None) -> Note | None:
    if costs is None or entry.test or entry.baseline:
        return None
    if not costs:
        return Note(kind="Free", message="It cost no quota.")
    why = {State.FAILED: ", although it failed", State.CANCELLED: ", since it had started to run"}
    return Note(kind="CostsQuota", message=f"It counts in the quota{why.get(entry.first_state, '')}.")


def organisers_notes(submission: Submission, entry: Entry, migrated_from: str | None) -> Iterator[Note]:
    """Yields what the organiser's settings or commands did to it. `migrated_from` is a Phase's title."""
    if entry.migrated:
        source = f"\u201c{migrated_from}\u201d" if migrated_from else "an earlier phase"
        message = f"It is a copy of the entry that stood in {source}, and was submitted here automatically."
        yield Note(kind="Migrated", label="Carried over", message=message)
    had_score = entry.state is State.SUCCEEDED
    if entry.rescoring:
        message = f"The organiser is having it scored again.{' Until then, its earlier scores count.' * had_score}"
        yield Note(kind="Rescoring", label="Rescoring", message=message)
    elif rescored := find_condition(submission.status.conditions, ConditionType.RESCORED):
        when = moment(rescored.last_transition_time)
        if entry.rescored:
            message = f"The organiser had it scored again on {when}. That result replaced the earlier one."
            yield Note(kind="Rescored", label="Rescored", message=message)
        else:
            message = f"The organiser's rescore failed on {when}.{' Its earlier scores count.' * had_score}"
            yield Note(kind="RescoreFailed", label="Rescore failed", message=message)


def _rule(standings: Standings) -> str:
    leaderboard = standings.rules.leaderboard if standings.rules else standings.stated
    assert leaderboard, "the Phase has a board"
    if leaderboard.choose:
        return "Finals"
    has_choice = any(entry.chosen and entry.competes for entry in standings.entries)
    return "NoneChosen" if leaderboard.entry == "Chosen" and not has_choice else leaderboard.entry
