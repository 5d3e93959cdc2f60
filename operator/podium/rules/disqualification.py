"""Decides whose entries a disqualification takes off the boards."""

from collections.abc import Collection, Iterable

from podium.api.participant import Participant, normalised_name
from podium.rules.entries import Entry


def disqualified_names(participants: Iterable[Participant], competition: str) -> frozenset[str]:
    """Returns the names of the Competition's disqualified participants."""
    own = (participant for participant in participants if participant.spec.competition == competition)
    return frozenset(participant.shown_name for participant in own if participant.spec.disqualified)


def split(entries: Iterable[Entry], disqualified: Collection[str]) -> tuple[list[Entry], list[Entry]]:
    """Returns the entries that stay, and those of the disqualified. Names that look alike are the same.

    A baseline is the organiser's, so it stays.
    """
    entries = list(entries)
    if not disqualified:
        return entries, []
    wanted = set(map(normalised_name, disqualified))
    spellings = {name for name in {entry.participant for entry in entries} if normalised_name(name) in wanted}
    staying: list[Entry] = []
    leaving: list[Entry] = []
    for entry in entries:
        (leaving if entry.participant in spellings and not entry.baseline else staying).append(entry)
    return staying, leaving
