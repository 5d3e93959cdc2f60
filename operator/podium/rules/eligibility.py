"""Which Submissions a Phase's board may draw on."""

from collections.abc import Iterable
from dataclasses import replace

from podium.api.phase import Phase
from podium.rules import quota
from podium.rules.entries import Entry


def belonging(entries: Iterable[Entry], competition: str) -> list[Entry]:
    """Without those that were made while another Competition had a Phase of that name."""
    return [entry for entry in entries if entry.competition in (None, competition)]


def eligible(entries: Iterable[Entry], phases: Iterable[Phase], competition: str) -> list[Entry]:
    """The Competition's entries, with `over_quota` set. Give it the failed ones too, since some use quota."""
    entries, by_name = belonging(entries, competition), {phase.name: phase for phase in phases}
    mended: dict[tuple[str, str], list[Entry]] = {
        (entry.phase, entry.participant): [] for entry in entries if entry.failed_first and entry.phase in by_name
    }
    if not mended:
        return entries
    for entry in entries:
        mended.get((entry.phase, entry.participant), []).append(entry)
    over = {name for (phase, _), own in mended.items() for name in _over_quota(by_name[phase], own)}
    return [replace(entry, over_quota=True) if entry.name in over else entry for entry in entries]


def _over_quota(phase: Phase, own: list[Entry]) -> list[str]:
    """A free failure that a rescore has scored takes a place that its participant has left unused, earliest first."""
    limits, blind = phase.spec.quota, phase.spec.is_blind
    placed = [entry for entry in own if entry.state.final and quota.counts(entry, limits, blind)]
    over = []
    for entry in sorted(own, key=lambda entry: entry.order):
        if not entry.competes or entry.outside_quota or quota.counts(entry, limits, blind):
            continue
        left = quota.allowance(limits, entry.participant, placed, entry.submitted, blind)
        if left.extra or 0 not in (left.total, left.today):
            placed.append(replace(entry, failed_first=False))
        else:
            over.append(entry.name)
    return over
