"""Decides which scores a viewer may see at a moment, and what is left of a leaderboard without the others."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal

from podium.api.leaderboard import Column, Leaderboard
from podium.api.phase import Phase
from podium.api.site import Feedback, When
from podium.contract.metrics import is_private_score

BEFORE_THE_END = datetime.min.replace(tzinfo=UTC)  # of every Phase
Pick = Callable[[Feedback], When | None]  # one kind of feedback
ShownFrom = datetime | Literal["Undated", "Never"]  # Undated: after an end that is not set yet


@dataclass(frozen=True)
class Viewer:
    """A Viewer looks at one Competition. By default it is a participant, and no Phase has ended."""

    phases: Mapping[str, Phase]
    now: datetime = BEFORE_THE_END
    admin: bool = False

    def parents(self, phase: Phase) -> Sequence[Phase]:
        return self._parents.get(phase.name, ())

    @cached_property
    def _parents(self) -> dict[str, list[Phase]]:
        parents: dict[str, list[Phase]] = {}
        for phase in self.phases.values():
            for child in phase.spec.children:
                parents.setdefault(child.phase, []).append(phase)
        return parents

    def end_of(self, phase: Phase) -> datetime | None:
        """Returns when the Phase shows what it withholds until its end. A child does not before its parents end."""
        ends = (parent.spec.end_time for parent in self.parents(phase))
        return phase.spec.end_time and max([phase.spec.end_time, *filter(None, ends)])

    def is_past_the_end(self, phase: Phase) -> bool:
        """Tells whether they may see what the Phase withholds until its end."""
        return self.admin or ((end := self.end_of(phase)) is not None and self.now >= end)

    def shown_from(self, pick: Pick, submitted_to: Phase, owners: Iterable[Phase]) -> ShownFrom:
        """Returns when participants get one kind of feedback, by the Phase submitted to and by all `owners`.

        A Submission straight to a child also obeys the child's parents, since it is scored on the same data.
        """
        own_end = self.end_of(submitted_to)
        gates = [(phase, own_end) for phase in (submitted_to, *owners)]
        gates += [(parent, parent.spec.end_time) for parent in self.parents(submitted_to)]
        times = [(pick(phase.spec.feedback) or phase.spec.feedback.scores, end) for phase, end in gates]
        if any(time == "Never" for time, _ in times):
            return "Never"
        ends = [end for time, end in times if time == "AfterEnd"]
        return "Undated" if None in ends else max(filter(None, ends), default=BEFORE_THE_END)

    def sees(self, pick: Pick, submitted_to: Phase, owners: Iterable[Phase]) -> bool:
        """Tells whether they may see that kind of feedback now."""
        if self.admin:
            return True
        shown_from = self.shown_from(pick, submitted_to, owners)
        return isinstance(shown_from, datetime) and self.now >= shown_from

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
            children = (
                [self.phases.get(child.phase) for child in run.spec.children] if run and column.over_cases else []
            )
            return run is not None and all(
                self.sees_scores(source, run)
                and all(each and self.sees_leaderboard(source, each) for each in (run, *children))
                and (self.is_past_the_end(source) or not is_private(column))
                for source in sources
            )

        return columns_made_of(leaderboard, is_revealed)


def is_private(column: Column) -> bool:
    return not column.inputs and is_private_score(column.key)


def public_columns(leaderboard: Leaderboard) -> set[str]:
    """Returns the columns that use no private score."""
    return columns_made_of(leaderboard, lambda column: not is_private(column))


def columns_made_of(leaderboard: Leaderboard, is_allowed: Callable[[Column], bool]) -> set[str]:
    """Returns the plain columns that are allowed, and those that are computed from such alone."""
    names: set[str] = set()
    for column in leaderboard.needed_for([column.name for column in leaderboard.columns]):
        if names.issuperset(column.inputs) if column.inputs else is_allowed(column):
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
    uncertainty = leaderboard.uncertainty
    named = {column.name for column in leaderboard.named_by(uncertainty.score or "")} if uncertainty else set()
    if uncertainty and named and named.isdisjoint(revealed):
        uncertainty = uncertainty.model_copy(update={"score": None})
    return Leaderboard(
        entry=leaderboard.entry,
        choose=choose,
        columns=columns,
        sort_by=order[0],
        then_by=order[1:],
        uncertainty=uncertainty,
    )


def as_shown(leaderboard: Leaderboard, revealed: Collection[str]) -> Leaderboard | None:
    """Is `restricted`, but while a withheld score decides among finals, each participant's best of all stands.

    So nobody can tell from the board what the others have picked.
    """
    shown, choose = restricted(leaderboard, revealed), leaderboard.choose
    if shown and choose and not all(name in revealed for name in (*leaderboard.sort_names, choose.fill_by)):
        return shown.model_copy(update={"entry": "Best", "choose": None})
    return shown
