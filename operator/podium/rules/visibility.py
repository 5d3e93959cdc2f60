"""Decides which scores a viewer may see at a moment, and what is left of a leaderboard without the others."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from podium.api.leaderboard import Column, Leaderboard
from podium.api.phase import Phase
from podium.api.site import Feedback, When
from podium.contract.metrics import is_private_score

BEFORE_THE_END = datetime.min.replace(tzinfo=UTC)  # of every Phase


@dataclass(frozen=True)
class Viewer:
    """A Viewer looks at one Competition. By default it is a participant, and no Phase has ended."""

    phases: Mapping[str, Phase]
    now: datetime = BEFORE_THE_END
    admin: bool = False

    def is_past_the_end(self, phase: Phase) -> bool:
        """Tells whether they may see what the Phase withholds until its end."""
        return self.admin or (phase.spec.end_time is not None and self.now >= phase.spec.end_time)

    def sees(self, pick: Callable[[Feedback], When | None], submitted_to: Phase, owners: Iterable[Phase]) -> bool:
        """Tells whether one kind of feedback is allowed by the Phase submitted to and by all `owners`."""
        times = [pick(phase.spec.feedback) or phase.spec.feedback.scores for phase in (submitted_to, *owners)]
        ended = self.is_past_the_end(submitted_to)
        return self.admin or all(time == "Live" or (time == "AfterEnd" and ended) for time in times)

    def sees_scores(self, submitted_to: Phase, run: Phase) -> bool:
        # A parent's program is given its children's outputs, and may print them, or copy them into its scores.
        children = [self.phases.get(child.phase) for child in run.spec.children]
        owners = [run, *filter(None, children)]
        return None not in children and self.sees(lambda feedback: feedback.scores, submitted_to, owners)

    def sees_leaderboard(self, submitted_to: Phase, run: Phase) -> bool:
        sees_own_scores = self.sees(lambda feedback: feedback.scores, submitted_to, [run])
        return sees_own_scores and self.sees(lambda feedback: feedback.leaderboard, submitted_to, [run])

    def revealed_columns(self, leaderboard: Leaderboard, phase: str, sources: Collection[Phase]) -> set[str]:
        """Returns the columns of the Phase's board whose scores they may see, for Submissions to all `sources`."""

        def is_revealed(column: Column) -> bool:
            run = self.phases.get(column.phase or phase)
            return run is not None and all(
                self.sees_scores(source, run)
                and self.sees_leaderboard(source, run)
                and (self.is_past_the_end(source) or not is_private(column))
                for source in sources
            )

        return columns_made_of(leaderboard, is_revealed)


def is_private(column: Column) -> bool:
    return not column.computed and is_private_score(column.key)


def public_columns(leaderboard: Leaderboard) -> set[str]:
    """Returns the columns that use no private score."""
    return columns_made_of(leaderboard, lambda column: not is_private(column))


def columns_made_of(leaderboard: Leaderboard, is_allowed: Callable[[Column], bool]) -> set[str]:
    """Returns the plain columns that are allowed, and those that are computed from such alone."""
    names: set[str] = set()
    for column in leaderboard.needed_for([column.name for column in leaderboard.columns]):
        if names.issuperset(column.computed.of) if column.computed else is_allowed(column):
            names.add(column.name)
    return names


def restricted(leaderboard: Leaderboard, revealed: Collection[str]) -> Leaderboard | None:
    """Returns the board that uses only these columns, also to order rows and fill finals. None if none can order it."""
    columns, choose = [column for column in leaderboard.columns if column.name in revealed], leaderboard.choose
    visible = [column.name for column in columns if not column.hidden]
    order = [name for name in leaderboard.sort_names if name in revealed]
    if choose and choose.fill_by in visible and leaderboard.sort_names[0] not in revealed:
        order = list(dict.fromkeys([choose.fill_by, *order]))
    if not (order := order or visible[:1]):
        return None
    if choose and choose.fill_by not in revealed:
        choose = choose.model_copy(update={"fill_by": order[0]})
    return Leaderboard(entry=leaderboard.entry, choose=choose, columns=columns, sort_by=order[0], then_by=order[1:])


def as_shown(leaderboard: Leaderboard, revealed: Collection[str]) -> Leaderboard | None:
    """Is `restricted`, but while a withheld score decides among finals, each participant's best of all stands.

    So nobody can tell from the board what the others have picked.
    """
    shown, choose = restricted(leaderboard, revealed), leaderboard.choose
    if shown and choose and not all(name in revealed for name in (*leaderboard.sort_names, choose.fill_by)):
        return shown.model_copy(update={"entry": "Best", "choose": None})
    return shown
