"""Decides which of each participant's Submissions are their finals, and which stand on a board.

`parent_boards` is for a child that shows its parents' finals. It holds those parents' leaderboards, by Phase.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from podium.api.leaderboard import Leaderboard
from podium.rules.entries import Entry
from podium.rules.score_table import best_first, with_dropped_scores

ParentBoards = Mapping[str, Leaderboard] | None


@dataclass(frozen=True)
class Finals:
    """Holds one participant's finals."""

    picked: list[Entry]
    filled: list[Entry]
    undecidable: list[Entry]  # those that may fill a gap, but whose status lacks the score needed to tell

    @property
    def entries(self) -> list[Entry]:
        return sorted([*self.picked, *self.filled], key=lambda entry: entry.order)


def finals_of(leaderboard: Leaderboard, phase: str, own: Iterable[Entry]) -> Finals:
    """Returns the finals among one participant's entries. Of more picks than `choose.count`, the newest count."""
    assert leaderboard.choose, "only such a board has finals"
    count, fill_by = leaderboard.choose.count, [leaderboard.choose.fill_by]
    competing = [entry for entry in _competing(own) if not entry.baseline]
    picked = [entry for entry in competing if entry.chosen][-count:]
    others, gaps = [entry for entry in competing if not entry.chosen], count - len(picked)
    if not 0 < gaps < len(others):
        return Finals(picked, others[:gaps], [])
    filled = best_first(leaderboard, fill_by, phase, others)[:gaps]
    return Finals(picked, filled, with_dropped_scores(leaderboard, fill_by, phase, others))


def standing_entries(
    leaderboard: Leaderboard, phase: str, entries: Iterable[Entry], parent_boards: ParentBoards = None
) -> list[Entry]:
    """Returns the entries that stand on the board under its `entry` rule, and every baseline, earliest first."""
    competing = _competing(entries)
    if leaderboard.entry == "All":
        return competing
    standing = [entry for entry in competing if entry.baseline]
    for own in _by_participant(competing):
        if leaderboard.takes_the_best:
            # Under a rank column they are ranked among themselves, so nobody else can change which one stands.
            candidates, _ = _candidates(leaderboard, phase, own, parent_boards)
            standing.append(best_first(leaderboard, leaderboard.sort_names, phase, candidates)[0])
        else:
            chosen = [entry for entry in own if entry.chosen and leaderboard.entry == "Chosen"]
            standing.append((chosen or own)[-1])
    return sorted(standing, key=lambda entry: entry.order)


def undecidable(
    leaderboard: Leaderboard, phase: str, entries: Iterable[Entry], parent_boards: ParentBoards = None
) -> list[Entry]:
    """Returns the entries that may be their participant's best, but whose status lacks a score needed to tell."""
    entries = list(entries)
    affected = {entry.participant for entry in entries if entry.truncated and leaderboard.takes_the_best}
    found: dict[str, Entry] = {}
    for own in _by_participant(_competing(entry for entry in entries if entry.participant in affected)):
        candidates, unknown = _candidates(leaderboard, phase, own, parent_boards)
        unknown += with_dropped_scores(leaderboard, leaderboard.sort_names, phase, candidates)
        found |= {entry.name: entry for entry in unknown}
    return list(found.values())


def _candidates(
    leaderboard: Leaderboard, phase: str, own: list[Entry], parent_boards: ParentBoards
) -> tuple[list[Entry], list[Entry]]:
    """Returns those of a participant's entries of which the best stands, and those that may belong among them."""
    if leaderboard.choose:
        finals = finals_of(leaderboard, phase, own)
        return finals.entries, finals.undecidable
    unknown: list[Entry] = []
    for parent, board in (parent_boards or {}).items():
        finals = finals_of(board, parent, (entry for entry in own if entry.phase == parent))
        names = {entry.name for entry in finals.entries}
        own = [entry for entry in own if entry.phase != parent or entry.name in names]
        unknown += finals.undecidable
    return own, unknown


def _competing(entries: Iterable[Entry]) -> list[Entry]:
    return sorted((entry for entry in entries if entry.competes), key=lambda entry: entry.order)


def _by_participant(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    """Groups the entries. A baseline is nobody's, whatever its name."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if not entry.baseline:
            groups.setdefault(entry.participant, []).append(entry)
    return groups.values()
