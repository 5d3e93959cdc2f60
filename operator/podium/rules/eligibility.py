"""Decides which Submissions may stand on a Phase's board."""

from collections.abc import Iterable
from dataclasses import replace

from podium.api.phase import Phase
from podium.rules import quota
from podium.rules.entries import Entry


def in_competition(entries: Iterable[Entry], competition: str) -> list[Entry]:
    """Leaves out the entries that were made while another Competition had a Phase of the same name."""
    return [entry for entry in entries if entry.competition in (None, competition)]


def eligible(entries: Iterable[Entry], phases: Iterable[Phase], competition: str) -> list[Entry]:
    """Returns the Competition's entries, with `over_quota` set. Pass the failed ones too, since some use quota."""
    entries, by_name = in_competition(entries, competition), {phase.name: phase for phase in phases}
    rescored_failures: dict[tuple[str, str], list[Entry]] = {
        (entry.phase, entry.participant): [] for entry in entries if entry.failed_first and entry.phase in by_name
    }
    if not rescored_failures:
        return entries
    for entry in entries:
        rescored_failures.get((entry.phase, entry.participant), []).append(entry)
    over = {name for (phase, _), own in rescored_failures.items() for name in _over_quota(by_name[phase], own)}
    return [replace(entry, over_quota=True) if entry.name in over else entry for entry in entries]


def is_over_quota(entry: Entry, own: Iterable[Entry], phase: Phase) -> bool:
    """Tells whether the quota has no place for the entry. `own` holds all its participant's entries in the Phase."""
    return entry.failed_first and entry.name in _over_quota(phase, in_competition(own, phase.spec.competition))


def _over_quota(phase: Phase, own: list[Entry]) -> list[str]:
    """Returns the names of one participant's entries for which the quota has no place.

    A failure that cost no quota, and that a rescore has scored, needs an unused place. The earliest get those places.
    """
    limits, blind = phase.spec.quota, phase.spec.is_blind
    counted = [entry for entry in own if entry.state.final and quota.counts(entry, limits, blind)]
    over = []
    for entry in sorted(own, key=lambda entry: entry.order):
        if not entry.competes or entry.outside_quota or quota.counts(entry, limits, blind):
            continue
        left = quota.allowance(limits, entry.participant, counted, entry.submitted, blind)
        if left.extra or 0 not in (left.total, left.today):
            counted.append(replace(entry, failed_first=False))
        else:
            over.append(entry.name)
    return over


belonging = in_competition  # its earlier name
