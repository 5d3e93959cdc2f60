"""Works out what a participant's Submissions to one Phase count for, as far as the visitor may know."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from podium.api.leaderboard import Column, Leaderboard
from podium.api.phase import Phase
from podium.rules import choosing
from podium.rules.board import BoardRules, stated_leaderboard
from podium.rules.eligibility import eligible
from podium.rules.entries import Entry
from podium.rules.standing import Finals, finals_of, standing_entries, undecidable
from podium.site.context import RequestContext


@dataclass(frozen=True)
class Picking:
    """Describes the visitor's choice in a Phase in which they can still choose."""

    finals: int | None  # None if they choose one entry, and the last stands otherwise
    picked: int
    fill_label: str | None  # None while that column is withheld


class Standings:
    """Answers for one participant and one Phase. No other participant's entry changes which of theirs stands."""

    def __init__(self, context: RequestContext, phase: Phase, participant: str) -> None:
        self._context, self.phase, self._participant = context, phase, participant
        self.stated = stated_leaderboard(phase, context.competition)
        self.shown = context.feedback_policy.board_rules(phase.name)
        self.entries = self._entries_in(phase.name)

    @cached_property
    def rules(self) -> BoardRules | None:
        """Returns the rules that tell what stands: the shown board's, or a withheld one's if they use no score."""
        if self.shown or not self.stated or self.stated.entry == "Best" or self.stated.choose:
            return self.shown
        return BoardRules(self.phase.name, self.stated, {self.phase.name})

    @cached_property
    def standing(self) -> set[str] | None:
        """Returns the names of the entries that stand, or None if that is withheld or not known."""
        if not (rules := self.rules):
            return None
        arguments = rules.leaderboard, rules.phase, self._eligible(*rules.source_phases), rules.parent_boards
        return None if undecidable(*arguments) else {entry.name for entry in standing_entries(*arguments)}

    @cached_property
    def over_quota(self) -> set[str]:
        return {entry.name for entry in self._eligible(self.phase.name) if entry.over_quota}

    def final(self, entry: Entry) -> Literal["Picked", "Filled"] | None:
        """Returns which kind of final the entry is."""
        if not (finals := self._finals):
            return None
        if any(pick.name == entry.name for pick in finals.picked):
            return "Picked"
        is_filled = any(filled.name == entry.name for filled in finals.filled) and not finals.undecidable
        return "Filled" if is_filled and self._fill_column else None

    def picking(self) -> Picking | None:
        """Returns None unless participants may choose now, and this one has submitted."""
        context, choose = self._context, self.stated and self.stated.choose
        if not self.entries or choosing.change_refusal(
            self.phase, context.competition, context.cache.phases(), context.now
        ):
            return None
        if not choose or not self._finals:
            return Picking(None, sum(entry.chosen and entry.competes for entry in self.entries), None)
        column = self._fill_column
        return Picking(choose.count, len(self._finals.picked), (column.label or column.name) if column else None)

    def may_read(self, leaderboard: Leaderboard, name: str) -> bool:
        """Tells whether the visitor may read, in these Submissions, every score that the column uses."""
        policy, phase = self._context.feedback_policy, self.phase.name
        children = [child.phase for child in self.phase.spec.children]
        return self._context.principal.is_admin or all(
            policy.permissions(phase, run).shown_scores({column.key: 0})
            for column in leaderboard.needed_for([name])
            if not column.inputs
            for run in ([column.phase] if column.phase else [phase, *(children if column.over_cases else ())])
        )

    @cached_property
    def _finals(self) -> Finals | None:
        if not self.stated or not self.stated.choose:
            return None
        return finals_of(self.stated, self.phase.name, self._eligible(self.phase.name))

    @cached_property
    def _fill_column(self) -> Column | None:
        """Returns the column that fills finals, unless it is withheld."""
        if not self.stated or not self.stated.choose or not self.may_read(self.stated, self.stated.choose.fill_by):
            return None
        return next(column for column in self.stated.columns if column.name == self.stated.choose.fill_by)

    def _entries_in(self, phase: str) -> list[Entry]:
        return [cached.entry for cached in self._context.cache.submissions_by(self._participant, phase)]

    def _eligible(self, *phases: str) -> list[Entry]:
        entries = (entry for phase in phases for entry in self._entries_in(phase))
        return eligible(entries, self._context.cache.phases(), self._context.competition.name)
